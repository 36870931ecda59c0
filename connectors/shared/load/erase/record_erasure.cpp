#include "connectors/shared/load/erase/record_erasure.hpp"

#include <algorithm>
#include <ranges>
#include <span>

#include "connectors/shared/load/erase/row_spool.hpp"
#include "connectors/shared/load/erase/stored_record.hpp"
#include "connectors/shared/normalize/cast.hpp"
#include "protocol/decimal.hpp"
#include "protocol/json_walk.hpp"
#include "protocol/temporal.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

/// Shows `visit` each value at the rest of `path`. A path passes through arrays, also at its end.
template <typename Visit>
void visit_values(const JsonSlice& value, std::span<const std::string> path, const Visit& visit) {
  if (path.empty()) visit(value);
  if (value.kind == JsonKind::array) {
    JsonScanner scanner(value.text);
    for (bool more = scanner.enter_array(); more; more = scanner.next_item())
      visit_values(scanner.value(), path, visit);
  } else if (value.kind == JsonKind::object && !path.empty()) {
    std::string scratch;
    for_each_member(value, [&](const JsonMember& member) {
      if (member.key.value(scratch) == path[0]) visit_values(member.value, path.subspan(1), visit);
    });
  }
}

using KeyDigest = std::array<char, 32>;

/// Erases from one set of a stream's tables.
class RecordErasure {
 public:
  RecordErasure(Warehouse& warehouse, const StreamLayout& layout, const Erasure& erasure)
      : warehouse_(warehouse),
        layout_(layout),
        choice_(layout.settings->choice),
        caster_(warehouse.dialect().traits().values) {
    for (const Erasure::Condition& condition : erasure.where) {
      std::vector<Test>& alternatives = conditions_.emplace_back();
      for (const FieldPath& path : choice_.paths_named(condition.field))
        alternatives.push_back(test_for(choice_.stored_path(path), condition, erasure.hash_key_id));
    }
    for (const FieldPath& path : layout.settings->any_key())
      key_.push_back({path, column_at(path)});
    if (const FieldPath& path = layout.settings->cursor; !path.empty())
      cursor_ = {path, column_at(path)};
  }

  /// Adds the keys of the records that match.
  void find_keys(std::vector<KeyDigest>& keys) {
    if (key_.empty()) return;
    for_each_record([&](const TableLayout&, const StoredRecord&, const JsonSlice& data) {
      if (!matches(data)) return;
      if (const std::optional<KeyDigest> key = key_of(data)) keys.push_back(*key);
    });
  }

  /// `keys` are in order.
  void erase(const std::vector<KeyDigest>& keys, ErasedRecords& erased) {
    RowSpool ids;
    for_each_record(
        [&](const TableLayout& table, const StoredRecord& record, const JsonSlice& data) {
          const std::optional<KeyDigest> key = key_of(data);
          if (key ? !std::ranges::binary_search(keys, *key) : !matches(data)) return;
          require_id(record, table);
          ids.add({std::nullopt, record.own.at(Part::ab_id)});
          note_cursor(data, erased);
        });

    const Dialect& dialect = warehouse_.dialect();
    const std::string doomed =
        " WHERE _airbyte_ab_id IN (SELECT ab_id FROM " + ids.into_work_table(warehouse_) + ")";
    for (const TableLayout& table : layout_.tables) {
      const std::string sql = dialect.delete_from(dialect.table(table.name)) + doomed;
      erased.effects.push_back(
          {layout_.stream, table.name.label(), ids.empty() ? 0 : warehouse_.execute(sql, {})});
    }
  }

 private:
  /// A field, and the texts that its value may have in a row's hash. Through those, 1.0 equals 1,
  /// and a time equals the same instant in another zone.
  struct Test {
    FieldPath path;
    Column column;
    std::vector<std::string> wanted = {};
  };

  Column column_at(const FieldPath& path) const {
    for (const TableLayout& table : layout_.tables) {
      if (!is_within(path, table.path)) continue;
      const Column* const column =
          table.column_for({path.begin() + std::ssize(table.path), path.end()});
      if (column != nullptr) return *column;
    }
    return {.type = {ValueType::json}};
  }

  Test test_for(const FieldPath& path, const Erasure::Condition& condition,
                const std::string& hash_key_id) {
    Test test{path, column_at(path)};
    if (!choice_.hashed.contains(path)) {
      const std::string value = Json(condition.value).dump();
      if (const auto text = caster_.cast(scan_json(value), test.column).hashed)
        test.wanted.emplace_back(*text);
    } else if (hash_key_id == choice_.hash_key_id) {
      test.wanted = condition.hashes;
      test.wanted.push_back(condition.value);
    } else {
      throw Error(ErrorKind::configuration,
                  "'{}' is stored as a hash. Set the `hash_secret` that it was loaded with",
                  condition.field);
    }
    return test;
  }

  bool is_needed(const std::string& field) const {
    const auto starts_with_it = [&](const Test& test) {
      return !test.path.empty() && test.path[0] == field;
    };
    return starts_with_it(cursor_) || std::ranges::any_of(key_, starts_with_it) ||
           std::ranges::any_of(conditions_ | std::views::join, starts_with_it);
  }

  /// The record of a typed row, with the fields that are needed.
  std::string data_of(const StoredRecord& record, const std::vector<Column>& columns) const {
    std::vector<std::string> members;
    for (std::size_t i = 0; i < columns.size(); ++i) {
      // A nested key has a column of its own.
      std::string value = record.sent(i, columns[i]).value_or("null");
      for (std::size_t step = columns[i].field.size(); step-- > 1;)
        value = fmt::format("{{{}:{}}}", Json(columns[i].field[step]).dump(), value);
      members.push_back(Json(columns[i].field[0]).dump() + ":" + value);
    }
    for (const Json& note : record.meta["changes"].items()) {
      if (note["change"] != "DROPPED" || !is_needed(note["field"].text())) continue;
      const Json nested = Json::try_parse(note["value"].text()).value_or(Json());
      members.push_back(note["field"].dump() + ":" +
                        (nested.is_object() || nested.is_array() ? nested : note["value"]).dump());
    }
    return "{" + join(members, ",") + "}";
  }

  /// A child's values are also in the JSON of its record.
  template <typename Visit>
  void for_each_record(const Visit& visit) {
    for (const TableLayout& table : layout_.tables) {
      if (table.role == TableRole::child) continue;
      std::vector<Column> columns = table.columns;
      std::erase_if(columns, [&](const Column& column) {
        return column.part != Part::field || !is_needed(column.field[0]);
      });
      scan_records(warehouse_, table, columns, [&](StoredRecord& record) {
        const std::string data = record.data ? std::move(*record.data) : data_of(record, columns);
        caster_.start_row();
        visit(table, record, scan_json(data));
      });
    }
  }

  bool matches(const JsonSlice& data) {
    const auto passes = [&](const Test& test) {
      bool found = false;
      visit_values(data, test.path, [&](const JsonSlice& value) {
        const auto text = caster_.cast(value, test.column).hashed;
        found = found || (text && std::ranges::count(test.wanted, *text) > 0);
      });
      return found;
    };
    return std::ranges::all_of(conditions_, [&](const auto& alternatives) {
      return std::ranges::any_of(alternatives, passes);
    });
  }

  SqlValue value_of(const JsonSlice& data, const Test& field) {
    SqlValue text;
    visit_values(data, field.path, [&](const JsonSlice& value) {
      if (!text) text = caster_.cast(value, field.column).hashed;
    });
    return text;
  }

  /// Times and numbers say nothing of a person.
  void note_cursor(const JsonSlice& data, ErasedRecords& erased) {
    if (cursor_.path.empty() || cursor_.column.type.kind != ValueType::text) return;
    const SqlValue text = value_of(data, cursor_);
    if (text && !parse_temporal(*text) && !is_json_number(*text)) erased.cursors.insert(*text);
  }

  /// Empty if it does not tell the record's versions from other records.
  std::optional<KeyDigest> key_of(const JsonSlice& data) {
    std::string texts;
    bool has_value = false;
    for (const Test& part : key_) {
      const SqlValue text = value_of(data, part);
      // Only a merge takes rows with NULL in the same part of their key for one.
      if (!text && !is_keyed(layout_.settings->mode)) return std::nullopt;
      has_value = has_value || text;
      texts += join(choice_.derivation.source_path(part.path), ".");
      texts += text ? fmt::format("={}:{}", text->size(), *text) : "=-";
    }
    if (!has_value) return std::nullopt;
    KeyDigest digest{};
    std::ranges::copy(md5_hex(texts), digest.begin());
    return digest;
  }

  Warehouse& warehouse_;
  const StreamLayout& layout_;
  const FieldChoice& choice_;
  Caster caster_;
  std::vector<std::vector<Test>> conditions_;  ///< A name may mean several fields.
  std::vector<Test> key_;
  Test cursor_;
};

}  // namespace

ErasedRecords erase_records(Warehouse& warehouse, std::span<const StreamLayout> layouts,
                            const Erasure& erasure) {
  // One version of a key may match where its others do not.
  std::vector<KeyDigest> keys;
  for (const StreamLayout& layout : layouts)
    RecordErasure(warehouse, layout, erasure).find_keys(keys);
  std::ranges::sort(keys);
  ErasedRecords erased;
  for (const StreamLayout& layout : layouts)
    RecordErasure(warehouse, layout, erasure).erase(keys, erased);
  return erased;
}

}  // namespace culvert
