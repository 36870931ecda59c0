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

bool is_digest(const Column& column) {
  return column.part == Part::hash || column.part == Part::parent_hash ||
         column.part == Part::unique_key || column.part == Part::unique_key_scd;
}

}  // namespace

std::string base_type(const Column& column) {
  if (column.part == Part::ab_id) return "uuid";
  if (column.native.empty()) return std::string(type_names[column.type]);
  std::string type = column.native;
  const std::size_t open = type.find('(');
  const std::size_t close = type.find_first_not_of("0123456789,-", open + 1);
  if (open != std::string::npos && close != std::string::npos && type[close] == ')') {
    type.erase(open, close + 1 - open);
  }
  return type;
}

PostgresDialect::PostgresDialect(int money_digits)
    : traits_{.name = "PostgreSQL",
              .system = "postgres",
              .max_name_bytes = 63,
              .max_columns = 1600,
              .default_schema = "public",
              .reserved_columns = {"tableoid", "xmin", "cmin", "xmax", "cmax", "ctid"},
              .nanoseconds = false} {
  // We write money in hundredths, and this database would show them as other units.
  if (money_digits != 2) traits_.unfit_native_types = {"money", "money[]"};
}

std::string PostgresDialect::column_type(const Column& column) const {
  // Sorting and indexing hex digits by a language's rules is several times slower.
  if (is_digest(column)) return R"(text COLLATE "C")";
  std::string base = base_type(column);
  if (column.native.empty()) return base;
  if (!is_type_name(base.ends_with("[]") ? base.substr(0, base.size() - 2) : base)) {
    throw Error(ErrorKind::configuration,
                "the source gives '{}' as the PostgreSQL type of '{}', which is not the name of a "
                "built-in type. Correct the source's schema",
                abbreviated(column.native), column.name);
  }
  return column.native;
}

std::string PostgresDialect::table(const TableName& name) const {
  return quote_identifier(name.schema) + "." + quote_identifier(name.name);
}

std::string PostgresDialect::staging_table(const TableName& name) const { return table(name); }

std::string PostgresDialect::work_table(const std::string& name) const {
  return "pg_temp." + quote_identifier(name);
}

std::string PostgresDialect::create_index(const std::string& name, const TableName& table,
                                          const std::string& column, bool unique) const {
  return fmt::format("CREATE {}INDEX {} ON {} ({})", unique ? "UNIQUE " : "",
                     quote_identifier(name), this->table(table), quote_identifier(column));
}

std::vector<std::string> PostgresDialect::prepare_work_table(const std::string& name,
                                                             const std::string& columns) const {
  return {fmt::format("CREATE TEMP TABLE IF NOT EXISTS {} ({}) ON COMMIT DROP; TRUNCATE {}",
                      quote_identifier(name), columns, work_table(name))};
}

std::string PostgresDialect::any_type() const { return "text"; }

std::string PostgresDialect::from_any(const std::string& expression, const Column& column) const {
  return fmt::format("CAST({} AS {})", expression, column_type(column));
}

std::string PostgresDialect::comparable(const Column& column) const {
  const std::string type = base_type(column);
  const bool collated = type == "text" || type == "character varying" || type == "character";
  return quote_identifier(column.name) + (collated ? R"( COLLATE "C")" : "");
}

std::string PostgresDialect::widened_value(const Column& from, const Column& to) const {
  std::string value = quote_identifier(from.name);
  if (from.native == "bytea")
    value = fmt::format("replace(encode({}, 'base64'), chr(10), '')", value);
  if (from.native == "money") value += "::numeric";
  if (to.type == ValueType::json) return fmt::format("to_jsonb({})", value);
  // Through JSON, which spells dates and times in ISO 8601.
  if (to.type == ValueType::text) return fmt::format("to_jsonb({}) #>> '{{}}'", value);
  // Through text: a direct cast of a real to numeric keeps only six digits.
  return from_any(value + "::text", to);
}

}  // namespace culvert::postgres
