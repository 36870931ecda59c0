#include "connectors/file/source/stored_fields.hpp"

#include "protocol/text.hpp"

namespace culvert::file {

StoredFields::StoredFields(const Inspection::Stream& stream) : cursor_(stream.cursor) {
  for (const Json& table : stream.tables.items()) {
    if (table["role"] == "child") children_.insert(table["path"].texts());
    if (table["role"] != "final") continue;
    for (const Json& column : table["columns"].items()) {
      const FieldPath path = column["path"].texts();
      const std::optional<ValueType> type = parse_value_type(column["type"].text());
      if (path.size() != 1 || !type) continue;
      types_[path[0]] = *type;
      by_folded_name_.emplace(fold_case(path[0]), path[0]);
    }
  }
}

std::optional<ValueType> StoredFields::type_of(const std::string& name) const {
  const auto found = types_.find(name);
  return found == types_.end() ? std::nullopt : std::optional(found->second);
}

std::vector<std::string> StoredFields::spellings_of(const std::string& name) const {
  std::vector<std::string> spellings;
  for (auto [next, end] = by_folded_name_.equal_range(fold_case(name)); next != end; ++next) {
    spellings.push_back(next->second);
  }
  return spellings;
}

}  // namespace culvert::file
