#include "connectors/shared/load/erase/stored_record.hpp"

#include "protocol/error.hpp"

namespace culvert {

SqlValue StoredRecord::sent(std::size_t index, const Column& column) const {
  for (const Json& note : meta["changes"].items()) {
    if (!note["value"].is_string() || note["change"] == "DROPPED" ||
        note["field"].text() != join(column.field, "."))
      continue;
    const std::string& original = note["value"].text();
    if (note["change"] != "REPLACED") return Json(original).dump();
    // The note spells a string's odd characters as JSON escapes.
    const bool is_string = stored[index].value_or("").starts_with('"');
    return is_string ? '"' + original + '"' : original;
  }
  return stored[index];
}

void scan_records(Session& session, const TableLayout& table, const std::vector<Column>& columns,
                  const std::function<void(StoredRecord&)>& visit) {
  const Dialect& dialect = session.dialect();
  std::vector<Column> read = columns;
  for (const Part part :
       {Part::ab_id, Part::hash, Part::parent_hash, Part::index, Part::data, Part::meta}) {
    if (const Column* const column = table.column(part)) read.push_back(*column);
  }
  std::vector<std::string> values;
  for (const Column& column : read)
    values.push_back(dialect.spelt(dialect.quote(column.name), column));

  session.scan(fmt::format("SELECT {} FROM {}", join(values, ", "), dialect.table(table.name)),
               [&](SqlRow& row) {
                 StoredRecord record;
                 for (std::size_t i = 0; i < read.size(); ++i) {
                   const Part part = read[i].part;
                   if (part == Part::field) {
                     // A string is cast to the same number, boolean or date as the bare value.
                     const bool is_json = !row[i] || read[i].type.kind == ValueType::json;
                     record.stored.push_back(is_json ? std::move(row[i]) : Json(*row[i]).dump());
                   } else if (part == Part::data) {
                     record.data = std::move(row[i]);
                   } else if (part != Part::meta) {
                     record.own[part] = std::move(row[i]);
                   } else if (row[i]) {
                     record.meta = Json::parse(*row[i]);
                   }
                 }
                 visit(record);
               });
}

void require_id(const StoredRecord& record, const TableLayout& table) {
  if (std::ranges::all_of(record.own, [](const auto& entry) { return entry.second.has_value(); }))
    return;
  throw Error(ErrorKind::data,
              "'{}' has a row to erase that Culvert did not load, because its id or hash is NULL. "
              "Delete that row yourself, and run this again",
              table.name.label());
}

}  // namespace culvert
