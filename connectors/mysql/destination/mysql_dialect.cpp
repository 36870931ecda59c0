#include "connectors/mysql/destination/mysql_dialect.hpp"

#include <fmt/format.h>

#include "connectors/mysql/connection.hpp"
#include "connectors/mysql/destination/native_types.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert::mysql {
namespace {

using Form = LogicalType::Form;

constexpr int max_digits = 65;
constexpr int max_scale = 30;
constexpr int max_varchar_length = 255;

void choose_type(Column& column) {
  follow_native_type(column);
  LogicalType& type = column.type;
  if (type.length > max_varchar_length) type.length = 0;
  if (type.scale > max_scale)
    type = LogicalType::decimal(type.precision - type.scale + max_scale, max_scale);
}

/// A row's VARCHARs may take 65,535 bytes, at four to a character. Those of under 256 bytes must
/// also fit half an InnoDB page, which is an eighth of that. Text beyond either share gets no
/// length.
void fit_row(std::vector<Column>& fields) {
  int spare_characters = 12'000;
  int spare_short_characters = 1'000;
  for (Column& column : fields) {
    follow_native_type(column);
    int& length = column.type.length;
    const int short_length = length < 64 ? length : 0;
    if (length > spare_characters || short_length > spare_short_characters) {
      length = 0;
      continue;
    }
    spare_characters -= length;
    spare_short_characters -= short_length;
  }
}

DatabaseTraits database_traits(std::string product, std::string schema) {
  const std::int64_t last_day = *days_from_date(9999, 12, 31);
  return {.name = std::move(product),
          .system = "mysql",
          .max_name_bytes = 63,
          .max_columns = 1017,
          .default_schema = std::move(schema),
          .reserved_columns = {"db_row_id", "db_trx_id", "db_roll_ptr", "fts_doc_id"},
          .narrow_names = true,
          .values = {.nan = false,
                     .infinity = false,
                     .odd_dates = true,
                     .first_day = *days_from_date(1, 1, 1),
                     .last_date_day = last_day,
                     .last_timestamp_day = last_day},
          // What the default max_sort_length holds, at four bytes of a key for each character.
          .max_sorted_bytes = 255,
          .max_digits = max_digits,
          .default_scale = max_scale,
          .choose_type = choose_type,
          .adjust_fields = fit_row};
}

std::string ascii(int length) { return fmt::format("CHAR({}) COLLATE ascii_bin", length); }

std::string without_trailing_zeros(const std::string& value) {
  return fmt::format(
      "IF(INSTR({0}, '.'), TRIM(TRAILING '.' FROM TRIM(TRAILING '0' FROM {0})), {0})",
      fmt::format("CAST({} AS CHAR)", value));
}

}  // namespace

MysqlDialect::MysqlDialect(std::string product, std::string collation, std::string schema)
    : Dialect(database_traits(std::move(product), std::move(schema)),
              {.indexes_versions = true,
               .adopts_staging = true,
               .recounts_staging = false,
               .key_text_length = 191,
               .groups_by_digest = true,
               .writers = SqlTraits::Writers::two}),
      collation_(std::move(collation)) {}

std::string MysqlDialect::quote(std::string_view name) const { return quote_name(name); }

std::string MysqlDialect::column_type(const Column& column) const {
  const LogicalType& type = column.type;
  if (column.part == Part::ab_id || type.form == Form::uuid) return ascii(36);
  if (column.is_digest()) return ascii(32);
  // Some servers would make a TIMESTAMP NOT NULL, and set it on every update.
  if (column.native.starts_with("timestamp")) return column.native + " NULL";
  if (!column.native.empty()) return column.native;
  switch (type.kind) {
    case ValueType::boolean: return "BOOLEAN";
    case ValueType::integer:
      return type.bits == 16 ? "SMALLINT" : type.bits == 32 ? "INT" : "BIGINT";
    case ValueType::number:
      return type.is_decimal() ? fmt::format("DECIMAL({},{})", type.precision, type.scale)
                               : "DOUBLE";
    case ValueType::date: return "DATE";
    case ValueType::time: return "TIME(6)";
    case ValueType::time_tz: return "VARCHAR(32)";
    // TIMESTAMP ends in 2038.
    case ValueType::timestamp:
    case ValueType::timestamp_tz: return "DATETIME(6)";
    // MySQL's JSON rounds decimals, and MariaDB's refuses deep nesting. Their functions take text.
    case ValueType::json: return "LONGTEXT COMMENT 'JSON'";
    case ValueType::text: break;
  }
  if (type.form == Form::bytes) return "LONGBLOB";
  return type.length > 0 ? fmt::format("VARCHAR({})", type.length) : "LONGTEXT";
}

std::string MysqlDialect::table_options() const {
  return " ENGINE = InnoDB ROW_FORMAT = DYNAMIC COLLATE = " + collation_;
}

std::string MysqlDialect::work_table(const std::string& name) const {
  // It would hide a table of its name, and no stream's has a space.
  return table({traits().default_schema, name + " table"});
}

std::vector<std::string> MysqlDialect::prepare_work_table(const std::string& name,
                                                          const std::string& columns) const {
  // With TEMPORARY, neither commits.
  return {drop_work_table(name),
          fmt::format("CREATE TEMPORARY TABLE {} ({}, INDEX (unique_key), INDEX (ab_id)){}",
                      work_table(name), columns, table_options())};
}

std::string MysqlDialect::drop_work_table(const std::string& name) const {
  return "DROP TEMPORARY TABLE IF EXISTS " + work_table(name);
}

std::string MysqlDialect::from_any(const std::string& expression, const Column& /*column*/) const {
  return expression;
}

/// Without a cast, text would be compared with a number as a double.
std::string MysqlDialect::parameter(int number, const Column& column) const {
  const ValueType kind = column.type.kind;
  if (kind == ValueType::integer) return fmt::format("CAST(${} AS SIGNED)", number);
  if (column.type.is_decimal())
    return fmt::format("CAST(${} AS {})", number, column_type({.type = column.type}));
  if (kind == ValueType::timestamp_tz)
    return fmt::format("CAST(REPLACE(${}, '+00:00', '') AS DATETIME(6))", number);
  return Dialect::parameter(number, column);
}

std::string MysqlDialect::comparable(const Column& column) const {
  if (column.type.kind != ValueType::time_tz) return quote(column.name);
  return fmt::format(
      "SUBTIME(CAST(REGEXP_SUBSTR({0}, '^[0-9:.]+') AS TIME(6)), "
      "CAST(REPLACE(REGEXP_SUBSTR({0}, '[-+].*'), '+', '') AS TIME))",
      quote(column.name));
}

std::string MysqlDialect::as_text(const std::string& expression) const {
  return fmt::format("CAST({} AS CHAR)", expression);
}

std::string MysqlDialect::differs(const std::string& left, const std::string& right) const {
  return fmt::format("NOT ({} <=> {})", left, right);
}

// With one table alone, older servers scan it and run each subquery for every row. These two are
// spelt as statements on several tables, for which they plan a join.

std::string MysqlDialect::delete_from(const std::string& table) const {
  return fmt::format("DELETE outgoing FROM {} AS outgoing", table);
}

std::string MysqlDialect::update(const std::string& table, const std::string& assignments,
                                 const std::string& joined) const {
  return fmt::format("UPDATE {}, {} SET {}", table, joined.empty() ? "(SELECT 1) AS one" : joined,
                     assignments);
}

/// The columns of a user's table may have any character set.
std::string MysqlDialect::groupable(const std::string& value, const Column& column) const {
  const ValueType kind = column.type.kind;
  if (is_bit(column)) return "(" + value + " + 0)";
  // As text, a FLOAT has only six digits.
  if (column.native == "float") return "(" + value + " + 0e0)";
  if (!column.native.empty() && column.type.form == Form::bytes)
    return "CAST(" + value + " AS BINARY)";
  const bool is_text =
      kind == ValueType::text || kind == ValueType::time_tz || kind == ValueType::json;
  return is_text && column.type.form != Form::bytes ? as_text(value) : value;
}

/// Later servers lack MD5. A long value is digested first, because a text that passes
/// max_allowed_packet becomes NULL. QUOTE would refuse bytes that are no text.
std::string MysqlDialect::digest(const std::vector<std::string>& values) const {
  std::vector<std::string> parts;
  for (const std::string& value : values)
    parts.push_back(fmt::format(
        "IF(LENGTH({0}) > 1000, SHA2({0}, 256), IFNULL(HEX(CAST({0} AS BINARY)), '-'))", value));
  return fmt::format(
      "CONVERT(LEFT(SHA2(CONCAT_WS(',', {}), 256), 32) USING ascii) COLLATE ascii_bin",
      join(parts, ", "));
}

std::string MysqlDialect::spelt(const std::string& value, const Column& column) const {
  const LogicalType& type = column.type;
  if (type.form == Form::bytes) return fmt::format(R"(REPLACE(TO_BASE64({}), '\n', ''))", value);
  if (type.kind == ValueType::boolean) return fmt::format("ELT({} + 1, 'false', 'true')", value);
  if (type.kind == ValueType::timestamp || type.kind == ValueType::timestamp_tz) {
    return fmt::format("CONCAT(REPLACE({}, ' ', 'T'), '{}')", without_trailing_zeros(value),
                       type.kind == ValueType::timestamp_tz ? "+00:00" : "");
  }
  if (type.kind == ValueType::time || is_duration(column) || type.scale > 0)
    return without_trailing_zeros(value);
  return as_text(is_bit(column) ? value + " + 0" : value);
}

std::string MysqlDialect::widened_value(const Column& from, const Column& to) const {
  const ValueType old_kind = from.type.kind;
  const bool was_text =
      old_kind == ValueType::text && from.type.form != Form::bytes && !is_duration(from);
  std::string text = spelt(quote(from.name), from);
  if (to.type.kind == ValueType::text && !was_text) return text;
  if (to.type.kind != ValueType::json) return "";
  return old_kind < ValueType::text ? text : fmt::format("JSON_QUOTE({})", text);
}

}  // namespace culvert::mysql
