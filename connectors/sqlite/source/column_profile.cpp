#include "connectors/sqlite/source/column_profile.hpp"

#include <array>
#include <cmath>

#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"

namespace culvert::sqlite_source {
namespace {

/// A float for REAL and the like, and a decimal for NUMERIC(10,2) or DECIMAL(10,2).
LogicalType declared_number(const std::string& declared_type) {
  const std::string name = replace_all(ascii_lower(declared_type), " ", "");
  if (name.starts_with("real") || name.starts_with("floa") || name.starts_with("doub")) {
    return {ValueType::number, LogicalType::Form::floating};
  }
  const std::size_t open = name.find('(');
  if (open == std::string::npos || !name.ends_with(')')) return {ValueType::number};
  const std::vector<std::string> sizes = split(name.substr(open + 1, name.size() - open - 2), ',');
  const Json declared = Json::object({{"kind", "decimal"},
                                      {"precision", parse_integer(sizes[0])},
                                      {"scale", sizes.size() > 1 ? parse_integer(sizes[1]) : 0}});
  return LogicalType::from_json(ValueType::number, declared);
}

}  // namespace

ColumnProfile::ColumnProfile(const std::string& declared_type, bool is_cursor)
    : declared_(declared_kind(declared_type)),
      is_cursor_(is_cursor),
      number_type_(declared_ == real ? declared_number(declared_type)
                                     : LogicalType{ValueType::number}) {}

unsigned ColumnProfile::declared_kind(const std::string& declared_type) {
  // The first match wins, as in SQLite's own rules for affinity.
  constexpr std::array<std::pair<std::string_view, Kind>, 15> signs{{{"int", integer},
                                                                     {"char", text},
                                                                     {"clob", text},
                                                                     {"text", text},
                                                                     {"blob", blob},
                                                                     {"real", real},
                                                                     {"floa", real},
                                                                     {"doub", real},
                                                                     {"num", real},
                                                                     {"dec", real},
                                                                     {"bool", flag},
                                                                     {"timestamptz", instant},
                                                                     {"timestamp", local_time},
                                                                     {"datetime", local_time},
                                                                     {"date", date}}};
  const std::string name = ascii_lower(declared_type);
  for (const auto& [sign, kind] : signs) {
    if (name.find(sign) != std::string::npos) return kind;
  }
  return text;
}

void ColumnProfile::observe(const SqliteStatement& row, int index) {
  switch (row.storage(index)) {
    case SqliteStatement::Storage::integer:
      seen_ |= declared_ == flag && (row.integer(index) & ~1) == 0 ? flag : integer;
      observe_digits(static_cast<double>(row.integer(index)));
      break;
    case SqliteStatement::Storage::real:
      seen_ |= real;
      observe_digits(row.real(index));
      break;
    case SqliteStatement::Storage::text:
      if (is_cursor_) observe_spelling(row.text(index));
      seen_ |=
          (declared_ & (date | local_time | instant)) != 0 ? kind_of_text(row.text(index)) : text;
      break;
    case SqliteStatement::Storage::blob: seen_ |= blob; break;
    case SqliteStatement::Storage::null: break;
  }
}

void ColumnProfile::observe_digits(double value) {
  if (!number_type_.is_decimal()) return;
  const double unit = std::pow(10, number_type_.scale);
  const bool fits = std::abs(value) < std::pow(10, number_type_.precision - number_type_.scale) &&
                    std::round(value * unit) / unit == value;
  if (!fits) number_type_ = {ValueType::number};
}

ColumnProfile::Kind ColumnProfile::kind_of_text(std::string_view value) const {
  const std::optional<Temporal> time = parse_temporal(value);
  if (!time || !time->days) return text;
  if (time->offset_seconds) return instant;
  return time->nanos ? local_time : date;
}

void ColumnProfile::observe_spelling(std::string_view value) {
  const std::optional<Temporal> time = parse_temporal(value);
  if (!time || !time->days || !time->nanos) return;
  const std::pair spelling(value.find('T') == std::string_view("2024-01-31").size(),
                           time->offset_seconds.value_or(0));
  spellings_differ_ = spellings_differ_ || spelling_.value_or(spelling) != spelling;
  spelling_ = spelling;
}

void ColumnProfile::apply_to(extract::SourceColumn& column) const {
  constexpr unsigned numbers = flag | integer | real;
  constexpr unsigned times = date | local_time | instant;
  // The declared kind stays as a lower bound, so that a type does not swing with the values.
  const bool agrees = seen_ == 0 || ((seen_ & numbers) != 0 && (declared_ & numbers) != 0) ||
                      ((seen_ & times) != 0 && (declared_ & times) != 0);
  const unsigned kinds = seen_ | (agrees ? declared_ : 0);
  const auto only = [&](unsigned allowed) { return (kinds & ~allowed) == 0; };

  constexpr std::array<std::pair<unsigned, ValueType>, 8> types{
      {{flag, ValueType::boolean},
       {flag | integer, ValueType::integer},
       {numbers, ValueType::number},
       {date, ValueType::date},
       {date | local_time, ValueType::timestamp},
       {times, ValueType::timestamp_tz},
       {numbers | times | text, ValueType::text},
       {blob, ValueType::text}}};
  column.type = ValueType::json;
  for (const auto& [allowed, type] : types) {
    if (!only(allowed)) continue;
    column.type = type;
    break;
  }
  column.schema = only(blob) ? extract::binary_schema() : schema_of(column.type);
  if (column.type == ValueType::number) set_logical_type(column.schema, number_type_);

  // SQLite sorts every number before any text, so one text would hide all later numbers.
  const bool mixed = !only(numbers) && !only(times | text) && !only(blob);
  column.usable_as_cursor = !mixed && !only(flag) && !only(blob);
  if (column.type == ValueType::text && ((declared_ & times) != 0 || spellings_differ_)) {
    column.doubt_as_cursor = fmt::format(
        "the cursor '{}' holds times {}, so it is compared as text, and a later row that sorts "
        "lower is missed. Choose another cursor, or read a view that spells them in ISO 8601",
        column.name, spellings_differ_ ? "in several zones or spellings" : "that are not ISO 8601");
  }
  if (mixed) column.sql_type += " with values of mixed types";
}

}  // namespace culvert::sqlite_source
