#include "connectors/mysql/source/types.hpp"

#include <algorithm>
#include <array>

#include "connectors/mysql/source/sql_tokens.hpp"
#include "protocol/decimal.hpp"

namespace culvert::mysql_source {
namespace {

using Kind = ColumnType::Kind;
using Form = LogicalType::Form;

struct KnownType {
  std::string_view name;
  Kind kind;
  std::int64_t size = 0;
};

constexpr std::int64_t tiny = 0xFF;
constexpr std::int64_t usual = 0xFFFF;
constexpr std::int64_t medium = 0xFF'FFFF;
constexpr std::int64_t longest = 0xFFFF'FFFF;

constexpr auto known_types = std::to_array<KnownType>({
    {"tinyint", Kind::integer, 1},
    {"smallint", Kind::integer, 2},
    {"mediumint", Kind::integer, 3},
    {"int", Kind::integer, 4},
    {"bigint", Kind::integer, 8},
    {"year", Kind::year, 4},
    {"decimal", Kind::decimal},
    {"float", Kind::single},
    {"double", Kind::double_},
    {"bit", Kind::bit},
    {"date", Kind::date},
    {"datetime", Kind::datetime},
    {"timestamp", Kind::timestamp},
    {"time", Kind::time},
    {"char", Kind::text},
    {"varchar", Kind::text},
    {"tinytext", Kind::text, tiny},
    {"text", Kind::text, usual},
    {"mediumtext", Kind::text, medium},
    {"longtext", Kind::text, longest},
    {"binary", Kind::bytes},
    {"varbinary", Kind::bytes},
    {"tinyblob", Kind::bytes, tiny},
    {"blob", Kind::bytes, usual},
    {"mediumblob", Kind::bytes, medium},
    {"longblob", Kind::bytes, longest},
    {"vector", Kind::bytes},
    {"geometry", Kind::geometry},
    {"point", Kind::geometry},
    {"linestring", Kind::geometry},
    {"polygon", Kind::geometry},
    {"multipoint", Kind::geometry},
    {"multilinestring", Kind::geometry},
    {"multipolygon", Kind::geometry},
    {"geometrycollection", Kind::geometry},
    {"json", Kind::json},
    {"enum", Kind::enumeration},
    {"set", Kind::set},
    {"uuid", Kind::uuid, 16},
    {"inet4", Kind::address, 4},
    {"inet6", Kind::address, 16},
});

bool has_seconds(Kind kind) {
  return kind == Kind::datetime || kind == Kind::timestamp || kind == Kind::time;
}

std::int64_t take_number(Tokens& arguments) {
  return std::min(parse_integer(arguments.take_item().take()).value_or(0), longest);
}

/// MySQL spells a label that is no text in hex, and that label is then in doubt.
std::string take_label(Tokens& arguments) {
  Tokens label = arguments.take_item();
  return label.rest().size() == 1 ? label.take() : "?";
}

LogicalType logical_type(const ColumnType& type) {
  const int size = static_cast<int>(std::min(type.size, usual));
  const LogicalType beyond_integers = LogicalType::decimal(20, 0);
  switch (type.kind) {
    case Kind::integer: {
      const int bytes = size + (type.is_unsigned ? 1 : 0);
      if (bytes > 8) return beyond_integers;
      return {.kind = ValueType::integer, .bits = bytes <= 2 ? 16 : bytes <= 4 ? 32 : 0};
    }
    case Kind::year: return {.kind = ValueType::integer, .bits = 16};
    case Kind::decimal: return LogicalType::decimal(size, type.scale);
    case Kind::single:
    case Kind::double_: return {ValueType::number, Form::floating};
    case Kind::bit:
      if (size == 64) return beyond_integers;
      return {size == 1 ? ValueType::boolean : ValueType::integer};
    case Kind::date: return {ValueType::date};
    case Kind::datetime: return {ValueType::timestamp};
    case Kind::timestamp: return {ValueType::timestamp_tz};
    case Kind::text: return {.length = type.name.ends_with("char") ? size : 0};
    case Kind::bytes:
    case Kind::geometry: return {ValueType::text, Form::bytes};
    case Kind::json: return {ValueType::json, Form::document};
    case Kind::uuid: return {ValueType::text, Form::uuid};
    default: return {ValueType::text};
  }
}

/// For a MySQL destination. Empty where the logical type does as well, or better: a YEAR would
/// take the text "0" for 2000.
std::string native_type(const ColumnType& type) {
  switch (type.kind) {
    case Kind::integer: return type.name + (type.is_unsigned ? " unsigned" : "");
    case Kind::bit: return fmt::format("bit({})", type.size);
    case Kind::single:
    case Kind::date:
    case Kind::geometry: return type.name;
    default: break;
  }
  if (!has_seconds(type.kind)) return "";
  return type.scale > 0 ? fmt::format("{}({})", type.name, type.scale) : type.name;
}

/// A FLOAT never equals its own digits, and the server sorts a long text only by its start.
bool is_usable_as_cursor(const ColumnType& type) {
  if (type.kind == Kind::text) return type.name.ends_with("char") && type.size <= tiny;
  constexpr std::array rising{Kind::integer, Kind::year,     Kind::decimal,  Kind::double_,
                              Kind::date,    Kind::datetime, Kind::timestamp};
  return std::ranges::count(rising, type.kind) > 0;
}

/// Before the point, of the numbers that it holds all of.
std::int64_t whole_digits(const ColumnType& type) {
  if (type.kind == Kind::decimal) return type.size - type.scale;
  if (type.kind != Kind::integer) return 0;
  constexpr std::array digits{0, 2, 4, 6, 9, 0, 0, 0, 18};
  return digits.at(static_cast<std::size_t>(type.size)) + (type.is_unsigned ? 1 : 0);
}

/// The catalog keeps no past. But values change only if their column loses one of these facts.
extract::ColumnMark mark_of(const ColumnType& type, const LogicalType& logical) {
  const ValueType kind = logical.kind == ValueType::integer ? ValueType::number : logical.kind;
  extract::ColumnMark mark{.spelling = std::string(to_string(kind))};
  for (int digit = 1; digit <= type.scale; ++digit) mark.facts[std::to_string(digit)];
  for (std::int64_t digit = 1; digit <= whole_digits(type); ++digit)
    mark.facts[std::to_string(-digit)];
  if (kind == ValueType::number && !type.is_unsigned) mark.facts["-"];
  for (const std::string& label : type.labels) mark.facts["'" + label];
  return mark;
}

}  // namespace

ColumnType ColumnType::parse(std::string declared, std::string charset) {
  const std::vector<Token> words = tokenize(declared);
  Tokens tokens(words);
  ColumnType type{std::move(declared), std::move(charset), tokens.take()};
  if (type.name == "geomcollection") type.name = "geometrycollection";
  const auto* const known = std::ranges::find(known_types, type.name, &KnownType::name);
  if (known == known_types.end()) return type;
  type.kind = known->kind;
  type.size = known->size;

  Tokens arguments = tokens.take_enclosed();
  type.is_unsigned = tokens.has({"unsigned"});
  if (type.kind == Kind::enumeration || type.kind == Kind::set) {
    while (!arguments.empty()) type.labels.push_back(take_label(arguments));
  } else if (!arguments.empty() && type.kind != Kind::integer) {
    if (!has_seconds(type.kind)) type.size = take_number(arguments);
    type.scale = static_cast<int>(std::min(take_number(arguments), tiny));
  }
  return type;
}

bool ColumnType::widens_to(const ColumnType& next) const {
  if (kind != next.kind || charset != next.charset) return false;
  switch (kind) {
    case Kind::integer:
      if (is_unsigned == next.is_unsigned) return size <= next.size;
      return is_unsigned && size < next.size;
    case Kind::decimal:
      return scale <= next.scale && size - scale <= next.size - next.scale &&
             (is_unsigned || !next.is_unsigned);
    case Kind::text: {
      // The size of a CHAR or a VARCHAR is in characters, and that of a TEXT in bytes.
      const int bytes = name.ends_with("char") && !next.name.ends_with("char") ? 4 : 1;
      return size * bytes <= next.size && is_padded() == next.is_padded();
    }
    case Kind::bytes: return next.is_padded() ? declared == next.declared : size <= next.size;
    case Kind::enumeration:
    case Kind::set: return std::ranges::mismatch(labels, next.labels).in1 == labels.end();
    default: return has_seconds(kind) ? scale <= next.scale : declared == next.declared;
  }
}

std::string ColumnType::selected(const std::string& column_sql) const {
  switch (kind) {
    // As text, a FLOAT has only six digits, and a DOUBLE(M,D) is rounded.
    case Kind::single:
    case Kind::double_: return column_sql + " + 0e0";
    // Whether a BIT comes as bytes or as digits would depend on the query's plan.
    case Kind::bit: return column_sql + " + 0";
    case Kind::address: return "CAST(" + column_sql + " AS BINARY)";
    default: return column_sql;
  }
}

extract::SourceColumn to_source_column(const TableColumn& column) {
  const ColumnType& type = column.type;
  const LogicalType logical = logical_type(type);
  Json schema = logical.form == Form::bytes ? extract::binary_schema() : schema_of(logical.kind);
  set_logical_type(schema, logical);
  if (const std::string native = native_type(type); !native.empty())
    set_native_type(schema, "mysql", native);
  // A TIME may be negative, or longer than a day.
  if (type.kind == Kind::time) set_native_type(schema, "postgres", "interval");
  const bool usable_as_cursor = is_usable_as_cursor(type);
  if (usable_as_cursor && type.kind == Kind::text) set_collated(schema);
  return {.name = column.name,
          .sql_type = type.declared,
          .type = logical.kind,
          .schema = std::move(schema),
          .nullable = column.nullable,
          .usable_as_cursor = usable_as_cursor,
          .mark = mark_of(type, logical)};
}

bool has_plain_text(std::string_view sql_type) {
  constexpr std::array plain{Kind::integer, Kind::decimal,     Kind::text, Kind::datetime,
                             Kind::uuid,    Kind::enumeration, Kind::year};
  return std::ranges::count(plain, ColumnType::parse(std::string(sql_type), "").kind) > 0;
}

}  // namespace culvert::mysql_source
