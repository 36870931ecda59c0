#include "connectors/shared/extract/column_history.hpp"

namespace culvert::extract {
namespace {

/// No column has this number.
constexpr std::int64_t gone = -1;

}  // namespace

Json remember_columns(const Table& table, const Json& earlier) {
  Json columns = Json::object();
  for (const SourceColumn& column : table.columns) {
    const ColumnMark& mark = column.mark;
    Json json =
        Json::object({{"number", mark.number}, {"type", mark.type}, {"version", mark.version}});
    if (!mark.spelling.empty()) json.set("spelling", mark.spelling);
    for (const auto& [name, value] : mark.facts) json.at("facts").set(name, value);
    columns.members().emplace_back(column.name, std::move(json));
  }
  for (const auto& entry : earlier.members()) {
    if (!columns.contains(entry.first)) columns.set(entry.first, Json::object({{"number", gone}}));
  }
  return columns;
}

std::string silent_change(const SourceColumn& column, const Json& saved, bool rewritten) {
  const ColumnMark& mark = column.mark;
  if (saved["number"].integer() != mark.number) return "was replaced, or is selected again";
  if (saved["spelling"].text() != mark.spelling) return "is now read in another way";
  // TRUNCATE leaves no old row either, so that counts only beside a change to the column.
  if (rewritten && saved["version"].integer() != mark.version) return "was altered";
  for (const auto& [name, value] : saved["facts"].members()) {
    const auto now = mark.facts.find(name);
    if (now == mark.facts.end() || now->second != value.text())
      return "has a type that was altered";
  }
  return "";
}

}  // namespace culvert::extract
