#include "connectors/mysql/source/selected_rows.hpp"

#include "connectors/mysql/source/values.hpp"
#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"

namespace culvert::mysql_source {
namespace {

using Kind = ColumnType::Kind;

/// The server would compare a number in quotes as a double, and take any other text for zero.
std::string literal(const ColumnType& type, const extract::SourceColumn& cursor,
                    const std::string& value) {
  const auto quoted = [](const std::string& text) { return mysql::with_parameters("$1", {text}); };
  if (type.kind == Kind::text || value.empty()) return quoted(value);
  if (has_date(cursor.type)) {
    if (is_spelt_like_date(value)) return quoted(replace_all(value, "T", " "));
    if (const std::optional<Temporal> time = parse_temporal(value); time && time->days) {
      const Temporal utc = time->in_utc();
      return quoted(replace_all(to_string(Temporal{utc.days, utc.nanos}), "T", " "));
    }
  } else if (std::string number; append_plain_decimal(number, value)) {
    // It would read the number 24 as the year 2024.
    return type.kind == Kind::double_ ? quoted(number)
           : type.kind == Kind::year  ? number + " + 0e0"
                                      : number;
  }
  throw Error(ErrorKind::configuration, "'{}' is no value of the cursor '{}', whose type is {}",
              abbreviated(value), cursor.name, cursor.sql_type);
}

std::string select_sql(const Relation& relation, const extract::Table& table,
                       const extract::CursorRange* range, extract::Slice slice) {
  const std::string own = quote_name(table.id.name) + ".";
  std::vector<std::string> columns;
  for (const extract::SourceColumn& column : table.columns)
    columns.push_back(relation.column(column.name)->type.selected(own + quote_name(column.name)));
  std::string clauses;
  if (range != nullptr) {
    const std::string cursor = own + quote_name(range->cursor.name);
    const ColumnType& type = relation.column(range->cursor.name)->type;
    // Most collations pass over spaces at the end, but their weights do not.
    if (type.kind == Kind::text)
      columns.push_back(
          fmt::format("WEIGHT_STRING(IF({0} = RTRIM({0}), RTRIM({0}), {0}))", cursor));
    // clauses() would put this name in double quotes.
    extract::CursorRange plain = *range;
    if (!plain.filled.empty()) slice = quote_name(std::exchange(plain.filled, "")) + " IS NOT NULL";
    clauses = plain.clauses(cursor, literal(type, range->cursor, range->value.value_or("")),
                            literal(type, range->cursor, range->lower));
  }
  return fmt::format("SELECT {} FROM {}{}", columns.empty() ? "1" : join(columns, ", "),
                     sql_from(table.id, relation.table.selection.sql),
                     extract::within(table.selection, slice, clauses));
}

}  // namespace

SelectedRows::SelectedRows(Connection& connection, const Relation& relation,
                           const extract::Table& table, const extract::CursorRange* range,
                           const extract::Slice& slice)
    : result_(connection.open(select_sql(relation, table, range, slice))) {
  for (const extract::SourceColumn& column : table.columns) {
    if (range != nullptr && column.name == range->cursor.name) cursor_index_ = members_.size();
    members_.push_back({extract::member_prefix(column.name), &relation.column(column.name)->type});
  }
}

void SelectedRows::append_record(std::string& out) {
  const std::size_t start = out.size();
  for (std::size_t i = 0; i < members_.size(); ++i)
    append_member(out, members_[i].prefix, *members_[i].type, result_[i]);
  extract::close_object(out, start);
}

std::string_view SelectedRows::cursor() {
  const ColumnType& type = *members_[cursor_index_].type;
  const std::string_view text = result_[cursor_index_].value_or("");
  if (type.kind == Kind::text) return text;
  append_value(cursor_.erase(), type, text);
  return cursor_[0] == '"' ? std::string_view(cursor_).substr(1, cursor_.size() - 2) : cursor_;
}

std::optional<std::string_view> SelectedRows::collation_key() {
  if (members_[cursor_index_].type->kind != Kind::text) return std::nullopt;
  return result_[members_.size()].value_or("");
}

}  // namespace culvert::mysql_source
