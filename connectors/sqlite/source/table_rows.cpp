#include "connectors/sqlite/source/table_rows.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>

#include "protocol/decimal.hpp"
#include "protocol/json_string.hpp"
#include "protocol/temporal.hpp"
#include "support/digest.hpp"

namespace culvert::sqlite_source {
namespace {

using Storage = SqliteStatement::Storage;

bool is_dated(ValueType type) {
  return type == ValueType::date || type == ValueType::timestamp || type == ValueType::timestamp_tz;
}

/// `text` with the parts that `type` has. To SQLite, a time without an offset is in UTC.
std::optional<Temporal> read_time(std::string_view text, ValueType type) {
  std::optional<Temporal> time = parse_temporal(text);
  if (!time || !time->days) return std::nullopt;
  if (type != ValueType::date) time->nanos = time->nanos.value_or(0);
  if (type == ValueType::timestamp_tz) time->offset_seconds = time->offset_seconds.value_or(0);
  return time;
}

/// Text whose order is the order in time. SQLite's own date functions stop at milliseconds.
SqlValue instant_key(std::string_view text) {
  const std::optional<Temporal> time = read_time(text, ValueType::timestamp_tz);
  if (!time) return std::nullopt;
  const Temporal utc = time->in_utc();
  constexpr std::int64_t days_before_any_date = 5'000'000'000;
  return fmt::format("{:010}{:014}", *utc.days + days_before_any_date, *utc.nanos);
}

std::string select_sql(const extract::Table& table, const extract::CursorRange* range,
                       const extract::Slice& slice, bool has_rowid) {
  std::string sql = "SELECT ";
  for (const extract::SourceColumn& column : table.columns)
    sql += quote_identifier(column.name) + ", ";
  const std::string from = " FROM " + sql_from(table);
  if (range == nullptr) return sql + "0" + from + extract::within(table.selection, slice, "");

  const std::string cursor = quote_identifier(range->cursor.name);
  sql += fmt::format("{}, {}{}", has_rowid ? "_rowid_" : "0", cursor, from);
  const std::string clauses =
      is_dated(range->cursor.type)
          ? range->clauses("instant_key(" + cursor + ")", "instant_key(?1)", "instant_key(?2)")
          : range->clauses(cursor + " COLLATE BINARY", "?1", "?2");
  return sql + extract::within(table.selection, slice, clauses);
}

/// The shortest digits that read back as the same value.
void append_number(std::string& out, const SqliteStatement& row, int index) {
  std::array<char, 32> digits;
  char* const first = digits.data();
  char* const last = first + digits.size();
  if (row.storage(index) == Storage::integer) {
    out.append(first, std::to_chars(first, last, row.integer(index)).ptr);
  } else if (const double value = row.real(index); std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else {
    out.append(first, std::to_chars(first, last, value).ptr);
  }
}

}  // namespace

std::string sql_from(const extract::Table& table) {
  const std::string& query = table.selection.sql;
  return (query.empty() ? "" : extract::enclosed(query) + " AS ") + quote_identifier(table.id.name);
}

void TableRows::define_functions(SqliteDatabase& database) {
  database.define_function("instant_key", instant_key);
}

TableRows::TableRows(SqliteDatabase& database, const extract::Table& table,
                     const extract::CursorRange* range, const extract::Slice& slice, bool has_rowid)
    : statement_(database, select_sql(table, range, slice, has_rowid)) {
  for (const extract::SourceColumn& column : table.columns) {
    members_.push_back({extract::member_prefix(column.name), column.type,
                        column.schema.contains("contentEncoding")});
  }
  if (range == nullptr) return;
  cursor_type_ = range->cursor.type;
  if (range->value) bind(1, value_ = *range->value);
  if (range->kind == extract::CursorRange::Kind::behind) bind(2, lower_ = range->lower);
}

void TableRows::bind(int index, const std::string& value) {
  if (cursor_type_ != ValueType::integer && cursor_type_ != ValueType::number) {
    statement_.bind_text(index, value);
  } else if (const auto whole = parse_integer(value)) {
    statement_.bind_integer(index, *whole);
  } else {
    statement_.bind_real(index, std::strtod(value.c_str(), nullptr));
  }
}

void TableRows::append_record(std::string& out) {
  const std::size_t start = out.size();
  int index = 0;
  for (const Member& member : members_) append_value(out += member.prefix, index++, member);
  extract::close_object(out, start);
}

void TableRows::append_value(std::string& out, int index, const Member& member) const {
  const Storage storage = statement_.storage(index);
  if (storage == Storage::null) {
    out += "null";
  } else if (storage == Storage::blob) {
    append_base64(out += member.binary ? R"(")" : R"({"base64":")", statement_.blob(index));
    out += member.binary ? R"(")" : R"("})";
  } else if (storage == Storage::text) {
    const std::string_view text = statement_.text(index);
    if (const auto time = is_dated(member.type) ? read_time(text, member.type) : std::nullopt) {
      append_temporal(out += '"', *time);
      out += '"';
    } else {
      append_json_string(out, text);
    }
  } else if (member.type == ValueType::boolean && storage == Storage::integer &&
             (statement_.integer(index) & ~1) == 0) {
    out += statement_.integer(index) == 1 ? "true" : "false";
  } else {
    const bool quoted = member.type == ValueType::text ||
                        (storage == Storage::real && std::isinf(statement_.real(index)));
    if (quoted) out += '"';
    append_number(out, statement_, index);
    if (quoted) out += '"';
  }
}

std::string_view TableRows::cursor() {
  const int index = arrival_index() + 1;
  cursor_.clear();
  if (statement_.storage(index) != Storage::text) {
    append_number(cursor_, statement_, index);
  } else if (is_dated(cursor_type_)) {
    const Temporal time = read_time(statement_.text(index), cursor_type_).value();
    append_temporal(cursor_, time.offset_seconds ? time.in_utc() : time);
  } else {
    return statement_.text(index);
  }
  return cursor_;
}

}  // namespace culvert::sqlite_source
