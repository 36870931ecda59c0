#include "connectors/postgres/destination/postgres_dialect.hpp"

#include <algorithm>

#include "protocol/enum_names.hpp"
#include "protocol/error.hpp"
#include "support/sql.hpp"

namespace culvert::postgres {
namespace {

constexpr EnumNames<ValueType, 10> type_names{
    {"boolean", "bigint", "numeric", "text", "date", "time without time zone",
     "time with time zone", "timestamp without time zone", "timestamp with time zone", "jsonb"}};

/// A native type comes from the source and goes into DDL, so it may be nothing but a type's name,
/// as format_type() spells it: no constraint, default or second column can be made of these words.
bool is_type_name(std::string_view type) {
  constexpr std::array later_words{"precision", "varying", "with",  "without", "time",
                                   "zone",      "year",    "month", "day",     "hour",
                                   "minute",    "second",  "to"};
  const std::vector<std::string> words = split(type, ' ');
  const auto is_plain = [](char c) { return (c >= 'a' && c <= 'z') || is_digit(c) || c == '_'; };
  // Without their quotes, these two would be types of length one.
  const bool quoted = words[0] == R"("char")" || words[0] == R"("bit")";
  return (quoted || (!words[0].empty() && std::ranges::all_of(words[0], is_plain))) &&
         !words[0].ends_with("serial") &&
         std::all_of(words.begin() + 1, words.end(), [&](const std::string& word) {
           return std::ranges::count(later_words, word) > 0;
         });
}

/// With its modifiers.
std::string full_type(const Column& column) {
  if (!column.native.empty()) return column.native;
  const LogicalType& type = column.type;
  using Form = LogicalType::Form;
  constexpr int max_length = 10 << 20;
  if (type.form == Form::floating) return "double precision";
  if (type.form == Form::bytes) return "bytea";
  if (type.form == Form::uuid) return "uuid";
  if (type.is_decimal()) return fmt::format("numeric({},{})", type.precision, type.scale);
  if (type.bits > 0) return type.bits == 16 ? "smallint" : "integer";
  if (type.length == 0 || type.length > max_length) return std::string(type_names[type.kind]);
  return fmt::format("character varying({})", type.length);
}

/// A native type stands in for the logical one: its values come from a column of that type.
void defer_to_native_type(Column& column) {
  if (column.native.empty()) return;
  column.type = {column.type.kind};
  if (column.native == "json" || column.native == "jsonb") {
    column.type.form = LogicalType::Form::document;
  } else if (column.type.kind == ValueType::number &&
             (column.native == "real" || column.native == "double precision")) {
    column.type.form = LogicalType::Form::floating;
  }
}

/// Bytes as base64 and money as a number, as they are in a record.
std::string plain_value(const std::string& value, const Column& column) {
  if (base_type(column) == "bytea")
    return fmt::format("replace(encode({}, 'base64'), chr(10), '')", value);
  return column.native == "money" ? value + "::numeric" : value;
}

DatabaseTraits database_traits(int server_version, int money_digits) {
  const auto choose_type = [money_digits](Column& column) {
    defer_to_native_type(column);
    // We write money in hundredths, and this database would show them as other units.
    if (money_digits != 2 && (column.native == "money" || column.native == "money[]"))
      column.native.clear();
  };
  return {.name = "PostgreSQL",
          .system = "postgres",
          .max_name_bytes = 63,
          .max_columns = 1600,
          .default_schema = "public",
          .reserved_columns = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"},
          .values = {.exact_infinity = server_version >= 14'00'00},
          .sorts_json_keys = true,
          .choose_type = choose_type,
          .adjust_fields = [](std::vector<Column>& fields) {
            std::ranges::for_each(fields, defer_to_native_type);
          }};
}

}  // namespace

std::string base_type(const Column& column) {
  if (column.part == Part::ab_id) return "uuid";
  std::string type = full_type(column);
  const std::size_t open = type.find('(');
  const std::size_t close = type.find_first_not_of("0123456789,-", open + 1);
  if (open != std::string::npos && close != std::string::npos && type[close] == ')') {
    type.erase(open, close + 1 - open);
  }
  return type;
}

PostgresDialect::PostgresDialect(int server_version, int money_digits)
    : Dialect(database_traits(server_version, money_digits),
              {.transactional_ddl = true,
               .adopts_staging = true,
               .writers = SqlTraits::Writers::two_for_raw}) {}

std::string PostgresDialect::column_type(const Column& column) const {
  // Sorting and indexing hex digits by a language's rules is several times slower.
  if (column.is_digest()) return R"(text COLLATE "C")";
  if (column.native.empty()) return column.part == Part::ab_id ? "uuid" : full_type(column);
  const std::string base = base_type(column);
  if (!is_type_name(base.ends_with("[]") ? base.substr(0, base.size() - 2) : base)) {
    throw Error(ErrorKind::configuration,
                "the source gives '{}' as the PostgreSQL type of '{}', which is not the name of a "
                "built-in type. Correct the source's schema",
                abbreviated(column.native), column.name);
  }
  return column.native;
}

/// A row must fit one page. A long value is moved out of it, but leaves a pointer of 18 bytes.
std::string PostgresDialect::width_problem(const std::vector<Column>& columns) const {
  constexpr std::size_t max_row_bytes = 8160;
  std::size_t bytes = 24 + columns.size() / 8;
  for (const Column& column : columns) {
    const ValueType kind = column.type.kind;
    bytes += kind == ValueType::boolean                           ? 1
             : kind == ValueType::text || kind == ValueType::json ? 18
                                                                  : 8;
  }
  if (bytes <= max_row_bytes) return "";
  return fmt::format(
      "with a value in each of its {} columns, a row takes about {} bytes, and "
      "PostgreSQL allows {}",
      columns.size(), bytes, max_row_bytes);
}

std::string PostgresDialect::work_table(const std::string& name) const {
  return "pg_temp." + quote_identifier(name);
}

std::vector<std::string> PostgresDialect::prepare_work_table(const std::string& name,
                                                             const std::string& columns) const {
  return {fmt::format("CREATE TEMP TABLE IF NOT EXISTS {} ({}) ON COMMIT DROP; TRUNCATE {}",
                      quote_identifier(name), columns, work_table(name))};
}

std::string PostgresDialect::comparable(const Column& column) const {
  const std::string type = base_type(column);
  const bool collated = type == "text" || type == "character varying" || type == "character";
  return quote_identifier(column.name) + (collated ? R"( COLLATE "C")" : "");
}

std::string PostgresDialect::digits_of_id(const std::string& expression) const {
  return fmt::format("encode(uuid_send({}), 'hex')", expression);
}

std::string PostgresDialect::is_absent(const std::string& value, const std::string& values) const {
  return fmt::format("NOT EXISTS (SELECT FROM ({}) AS present WHERE _airbyte_value = {})", values,
                     value);
}

/// Types such as json and point have no equality, and others, such as interval, a loose one.
std::string PostgresDialect::groupable(const std::string& value, const Column& column) const {
  const std::string type = base_type(column);
  const bool is_exact =
      (column.type.kind != ValueType::text && column.type.kind != ValueType::json) ||
      type == "jsonb" || type == "uuid" || type == "bytea";
  return is_exact ? value : as_text(value) + R"( COLLATE "C")";
}

std::string PostgresDialect::digest(const std::vector<std::string>& values) const {
  return fmt::format("md5(ROW({})::text)", join(values, ", "));
}

std::string PostgresDialect::spelt(const std::string& value, const Column& column) const {
  if (column.type.form == LogicalType::Form::document) return as_text(value);
  // Unlike a cast, concat() gives every type's own text.
  if (column.type.kind == ValueType::text)
    return fmt::format("CASE WHEN {0} IS NOT NULL THEN concat({0}) END",
                       plain_value(value, column));
  const std::string json = fmt::format("to_jsonb({})", plain_value(value, column));
  return column.type.kind == ValueType::json ? as_text(json) : "(" + json + " #>> '{}')";
}

std::string PostgresDialect::widened_value(const Column& from, const Column& to) const {
  const std::string value = plain_value(quote_identifier(from.name), from);
  if (to.type.kind == ValueType::json) return fmt::format("to_jsonb({})", value);
  // Through JSON, which spells dates and times in ISO 8601.
  if (to.type.kind == ValueType::text) return fmt::format("to_jsonb({}) #>> '{{}}'", value);
  // Through text: a direct cast of a real to numeric keeps only six digits.
  return from_any(value + "::text", to);
}

}  // namespace culvert::postgres
