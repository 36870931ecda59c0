#include "connectors/mysql/destination/native_types.hpp"

#include <charconv>
#include <regex>

namespace culvert::mysql {

void follow_native_type(Column& column) {
  if (column.native.empty()) return;
  using Form = LogicalType::Form;
  static const std::vector<std::pair<std::regex, LogicalType>> known{
      {std::regex("tinyint( unsigned)?|smallint"), {.kind = ValueType::integer, .bits = 16}},
      {std::regex("(smallint|mediumint) unsigned|mediumint|int"),
       {.kind = ValueType::integer, .bits = 32}},
      {std::regex(R"(bit\(1\))"), {ValueType::boolean}},
      {std::regex(R"(bigint unsigned|bit\(64\))"), LogicalType::decimal(20, 0)},
      {std::regex(R"(int unsigned|bigint|bit\(\d\d?\))"), {ValueType::integer}},
      {std::regex("float"), {ValueType::number, Form::floating}},
      {std::regex("date"), {ValueType::date}},
      {std::regex(R"(datetime(\([1-6]\))?)"), {ValueType::timestamp}},
      {std::regex(R"(timestamp(\([1-6]\))?)"), {ValueType::timestamp_tz}},
      {std::regex(R"(time(\([1-6]\))?)"), {ValueType::text}},
      {std::regex("geometry(collection)?|(multi)?(point|linestring|polygon)"),
       {ValueType::text, Form::bytes}}};
  constexpr std::size_t longest_name = 20;
  for (const auto& [pattern, type] : known) {
    if (type.kind != column.type.kind || column.native.size() > longest_name ||
        !std::regex_match(column.native, pattern))
      continue;
    column.type = type;
    return;
  }
  column.native.clear();
}

std::string bits_of(const Cell& cell) {
  std::uint64_t value = 0;
  if (const auto* digits = std::get_if<std::string_view>(&cell)) {
    std::from_chars(digits->begin(), digits->end(), value);
  } else if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    value = static_cast<std::uint64_t>(*integer);
  } else {
    value = std::get<bool>(cell) ? 1 : 0;
  }
  std::string bytes;
  for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(value >> shift);
  return bytes;
}

}  // namespace culvert::mysql
