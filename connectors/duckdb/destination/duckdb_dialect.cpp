#include "connectors/duckdb/destination/duckdb_dialect.hpp"

#include <fmt/format.h>

#include "connectors/shared/normalize/cell.hpp"
#include "protocol/text.hpp"

namespace culvert::duckdb {
namespace {

using Form = LogicalType::Form;

}  // namespace

DuckdbDialect::DuckdbDialect()
    : Dialect({.name = "DuckDB",
               // DuckDB has neither limit; these keep names readable and rows within memory.
               .max_name_bytes = 255,
               .max_columns = 2000,
               .default_schema = "main",
               .values = {.last_timestamp_day = INT64_MAX / Moment::micros_per_day - 1},
               .max_digits = 38,
               // The most that leaves room for any 64-bit integer before the point.
               .default_scale = 18,
               .choose_type = [](Column& column) { column.type.length = 0; }},
              {.transactional_ddl = true,
               .indexes = false,
               .adopts_staging = true,
               .writers = SqlTraits::Writers::two_apart}) {}

std::string DuckdbDialect::table(const TableName& name) const {
  return catalog_name + "." + Dialect::table(name);
}

std::string DuckdbDialect::column_type(const Column& column) const {
  const LogicalType& type = column.type;
  if (column.part == Part::ab_id || type.form == Form::uuid) return "UUID";
  switch (type.kind) {
    case ValueType::boolean: return "BOOLEAN";
    case ValueType::integer:
      return type.bits == 16 ? "SMALLINT" : type.bits == 32 ? "INTEGER" : "BIGINT";
    case ValueType::number:
      return type.is_decimal() ? fmt::format("DECIMAL({},{})", type.precision, type.scale)
                               : "DOUBLE";
    case ValueType::date: return "DATE";
    case ValueType::time: return "TIME";
    case ValueType::time_tz: return "TIMETZ";
    case ValueType::timestamp: return "TIMESTAMP";
    case ValueType::timestamp_tz: return "TIMESTAMPTZ";
    case ValueType::json: return "JSON";
    case ValueType::text: break;
  }
  return type.form == Form::bytes ? "BLOB" : "VARCHAR";
}

std::string DuckdbDialect::work_table(const std::string& name) const {
  return "temp.main." + quote(name);
}

std::vector<std::string> DuckdbDialect::prepare_work_table(const std::string& name,
                                                           const std::string& columns) const {
  return {fmt::format("CREATE OR REPLACE TEMP TABLE {} ({})", quote(name), columns)};
}

std::string DuckdbDialect::parameter(int number, const Column& column) const {
  return from_any(Dialect::parameter(number, column), column);
}

std::string DuckdbDialect::digest(const std::vector<std::string>& values) const {
  std::vector<std::string> texts;
  for (const std::string& value : values) texts.push_back(as_text(value));
  // In a list's text, DuckDB quotes whatever could be taken for a comma or for NULL.
  return fmt::format("md5({})", as_text("[" + join(texts, ", ") + "]"));
}

std::string DuckdbDialect::spelt(const std::string& value, const Column& column) const {
  const LogicalType& type = column.type;
  if (type.form == Form::bytes) return fmt::format("base64({})", value);
  std::string text = fmt::format("CAST({} AS VARCHAR)", value);
  if (type.kind == ValueType::number && !type.is_decimal())
    return fmt::format("replace(replace({}, 'nan', 'NaN'), 'inf', 'Infinity')", text);
  if (type.scale > 0) return fmt::format("rtrim(rtrim({}, '0'), '.')", text);
  if (type.kind <= ValueType::text || type.kind == ValueType::json) return text;
  // From "0044-03-15 (BC) 12:00:00+00" to "0044-03-15T12:00:00+00:00 BC".
  const bool has_zone = type.kind == ValueType::time_tz || type.kind == ValueType::timestamp_tz;
  if (has_zone) text = fmt::format(R"(regexp_replace({}, '([+-]\d\d)$', '\1:00'))", text);
  return fmt::format(
      R"(regexp_replace(regexp_replace({}, ' \(BC\)(.*)', '\1 BC'), ' (\d)', 'T\1'))", text);
}

std::string DuckdbDialect::widened_value(const Column& from, const Column& to) const {
  const std::string value = quote(from.name);
  std::string text = spelt(value, from);
  if (to.type.kind == ValueType::text) return text;
  if (to.type.kind != ValueType::json) return from_any(value, to);
  if (from.type.kind >= ValueType::text) return fmt::format("to_json({})", text);
  if (from.type.form != Form::floating) return from_any(text, to);
  // JSON has no NaN or infinity, so those are strings.
  return fmt::format("if(isfinite({0}), to_json({0}), to_json(CAST(to_json({0}) AS VARCHAR)))",
                     value);
}

}  // namespace culvert::duckdb
