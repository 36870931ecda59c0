#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <parquet/schema.h>

#include <vector>

#include "connectors/lake/parquet/schemas.hpp"
#include "connectors/lake/parquet/spelling.hpp"
#include "connectors/shared/extract/table.hpp"

namespace culvert::lake {
namespace {

using Id = arrow::Type;

/// The child arrays that `child` gives of both.
template <typename Array, typename Child>
Appender bind_child(const Spelling& spelling, Values values, const Child& child) {
  const std::shared_ptr<arrow::Array>& array = child(static_cast<const Array&>(values.array));
  const std::shared_ptr<arrow::Array>& fine = child(static_cast<const Array&>(values.fine));
  return [array, fine, append = spelling.bind({*array, *fine})](std::string& out, std::int64_t i) {
    array->IsNull(i) ? static_cast<void>(out += "null") : append(out, i);
  };
}

/// Puts the items of each of `lists` between two brackets.
template <typename Array>
Appender enclosing(const Array& lists, const char* brackets, Appender append_item) {
  return [&lists, brackets, append = std::move(append_item)](std::string& out, std::int64_t i) {
    out += brackets[0];
    for (std::int64_t item = 0; item < lists.value_length(i); ++item) {
      if (item > 0) out += ',';
      append(out, lists.value_offset(i) + item);
    }
    out += brackets[1];
  };
}

template <typename Array>
Spelling list_spelling(const Spelling& item) {
  return {array_schema(item.schema), [item](Values values) {
            const auto items = [](const Array& lists) { return lists.values(); };
            return enclosing(static_cast<const Array&>(values.array), "[]",
                             bind_child<Array>(item, values, items));
          }};
}

using Members = std::vector<std::pair<std::string, Spelling>>;

Spelling struct_spelling(const Members& members) {
  Json properties = Json::object();
  for (const auto& [name, member] : members) properties.set(name, member.schema);
  return {object_schema(std::move(properties)), [members](Values values) -> Appender {
            std::vector<std::pair<std::string, Appender>> bound;
            for (const auto& [name, member] : members) {
              const auto child = [place = static_cast<int>(bound.size())](const auto& structs) {
                return structs.field(place);
              };
              bound.emplace_back(extract::member_prefix(name),
                                 bind_child<arrow::StructArray>(member, values, child));
            }
            return [bound](std::string& out, std::int64_t i) {
              const std::size_t start = out.size();
              for (const auto& [prefix, append] : bound) append(out += prefix, i);
              extract::close_object(out, start);
            };
          }};
}

/// Only texts can be the keys of an object. Any other map is a list of its entries.
Spelling map_spelling(const arrow::MapType& type, Leaves& leaves) {
  using Maps = arrow::MapArray;
  const Spelling key = spelling_of(*type.key_type(), leaves);
  const Spelling value = spelling_of(*type.item_type(), leaves);
  if (!arrow::is_string(type.key_type()->id()))
    return list_spelling<Maps>(struct_spelling({{"key", key}, {"value", value}}));
  return {Json::object({{"type", Json::array({"null", "object"})}}), [key, value](Values values) {
            const auto keys = bind_child<Maps>(key, values, std::mem_fn(&Maps::keys));
            const auto items = bind_child<Maps>(value, values, std::mem_fn(&Maps::items));
            return enclosing(static_cast<const Maps&>(values.array), "{}",
                             [keys, items](std::string& out, std::int64_t i) {
                               keys(out, i);
                               items(out += ':', i);
                             });
          }};
}

Spelling dictionary_spelling(const Spelling& entry) {
  using Array = arrow::DictionaryArray;
  return {entry.schema, [entry](Values values) -> Appender {
            return [&array = static_cast<const Array&>(values.array),
                    append = bind_child<Array>(entry, values, std::mem_fn(&Array::dictionary))](
                       std::string& out, std::int64_t i) { append(out, array.GetValueIndex(i)); };
          }};
}

Spelling extension_spelling(const arrow::ExtensionType& type, Leaves& leaves) {
  using Array = arrow::ExtensionArray;
  Spelling stored = spelling_of(*type.storage_type(), leaves);
  if (type.extension_name() == "arrow.json" || type.extension_name() == "arrow.uuid")
    stored = spelling_of({type});
  return {stored.schema, [stored](Values values) {
            return bind_child<Array>(stored, values, std::mem_fn(&Array::storage));
          }};
}

}  // namespace

Spelling spelling_of(const arrow::DataType& type, Leaves& leaves) {
  const auto item = [&] { return spelling_of(*type.field(0)->type(), leaves); };
  switch (type.id()) {
    case Id::LIST: return list_spelling<arrow::ListArray>(item());
    case Id::LARGE_LIST: return list_spelling<arrow::LargeListArray>(item());
    case Id::FIXED_SIZE_LIST: return list_spelling<arrow::FixedSizeListArray>(item());
    case Id::LIST_VIEW: return list_spelling<arrow::ListViewArray>(item());
    case Id::LARGE_LIST_VIEW: return list_spelling<arrow::LargeListViewArray>(item());
    case Id::MAP: return map_spelling(static_cast<const arrow::MapType&>(type), leaves);
    case Id::STRUCT: {
      Members members;
      for (const auto& field : type.fields())
        members.emplace_back(field->name(), spelling_of(*field->type(), leaves));
      return struct_spelling(members);
    }
    case Id::DICTIONARY:
      return dictionary_spelling(
          spelling_of(*static_cast<const arrow::DictionaryType&>(type).value_type(), leaves));
    case Id::EXTENSION:
      return extension_spelling(static_cast<const arrow::ExtensionType&>(type), leaves);
    default: break;
  }
  const parquet::LogicalType& logical = *leaves.columns.Column(leaves.next++)->logical_type();
  return spelling_of({type, logical.is_interval(), logical.is_enum()});
}

}  // namespace culvert::lake
