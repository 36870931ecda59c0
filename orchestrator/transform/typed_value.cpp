#include "orchestrator/transform/typed_value.hpp"

#include <regex>

#include <fmt/format.h>

#include "protocol/decimal.hpp"
#include "protocol/json_string.hpp"
#include "protocol/schema.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

bool is_temporal(ValueType type) {
  return type >= ValueType::date && type <= ValueType::timestamp_tz;
}

/// 1 or -1 for an infinity, otherwise 0.
int infinite_sign(std::string_view text) {
  if (text == "infinity" || text == "Infinity") return 1;
  return text == "-infinity" || text == "-Infinity" ? -1 : 0;
}

std::optional<bool> parse_boolean(std::string_view text) {
  const std::string word = ascii_lower(text.substr(0, 6));
  if (word == "true" || word == "1") return true;
  return word == "false" || word == "0" ? std::optional(false) : std::nullopt;
}

/// Text may have the leading zeros that JSON forbids.
bool append_plain_number(std::string& out, std::string_view text) {
  if (append_plain_decimal(out, text)) return true;
  const bool negative = text.starts_with('-');
  text.remove_prefix(negative ? 1 : 0);
  while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
  return !text.starts_with('-') &&
         append_plain_decimal(out, (negative ? "-" : "") + std::string(text));
}

bool append_number(std::string& out, std::string_view text, const LogicalType& type) {
  std::string plain;
  if (!append_plain_number(plain, text)) return false;
  const NumberParts parts = split_number(plain);
  const bool fits =
      type.kind == ValueType::integer
          ? parse_integer(plain).has_value()
          : !type.is_decimal() ||
                (std::ssize(parts.fraction) <= type.scale &&
                 (parts.whole == "0" || std::ssize(parts.whole) <= type.precision - type.scale));
  if (fits) out += plain;
  return fits;
}

}  // namespace

bool Comparable::assign(std::string_view text, ValueType type) {
  is_number_ = type == ValueType::integer || type == ValueType::number;
  moment_ = {};
  text_.clear();
  if (const int sign = is_number_ || is_temporal(type) ? infinite_sign(text) : 0; sign != 0) {
    moment_.first = sign * INT64_MAX;
    text_ = "0";
    return true;
  }
  if (is_number_) return append_plain_number(text_, text);
  if (type == ValueType::boolean) {
    const std::optional<bool> value = parse_boolean(text);
    moment_.first = value.value_or(false) ? 1 : 0;
    return value.has_value();
  }
  if (!is_temporal(type)) return text_ = text, true;
  std::optional<Temporal> time = parse_temporal(text);
  if (!time || time->days.has_value() != has_date(type)) return false;
  const std::int64_t offset = time->offset_seconds.value_or(0) * nanos_per_second;
  if (time->days && offset != 0) time = time->in_utc();
  moment_ = {time->days.value_or(0), time->nanos.value_or(0) - (time->days ? 0 : offset)};
  return true;
}

std::strong_ordering Comparable::compare(const Comparable& other) const {
  if (moment_ != other.moment_) return moment_ <=> other.moment_;
  return is_number_ ? compare_plain_decimals(text_, other.text_) : text_ <=> other.text_;
}

std::optional<LogicalType> parse_type(std::string_view name) {
  if (const std::optional<ValueType> kind = parse_value_type(name)) return LogicalType{*kind};
  std::smatch sizes;
  const std::string text = abbreviated(name);
  if (!std::regex_match(text, sizes, std::regex(R"(decimal\((\d+), *(\d+)\))")))
    return std::nullopt;
  const LogicalType type = LogicalType::from_json(
      ValueType::number, Json::object({{"kind", "decimal"},
                                       {"precision", parse_integer(sizes.str(1))},
                                       {"scale", parse_integer(sizes.str(2)).value_or(-1)}}));
  return type.is_decimal() ? std::optional(type) : std::nullopt;
}

std::string describe_type(const LogicalType& type) {
  if (type.is_decimal()) return fmt::format("decimal({},{})", type.precision, type.scale);
  if (type.form != LogicalType::Form::plain) return type.to_json()["kind"].text();
  if (type.length > 0) return fmt::format("text({})", type.length);
  return type.bits > 0 ? fmt::format("integer of {} bits", type.bits)
                       : std::string(to_string(type.kind));
}

bool append_converted(std::string& out, const JsonSlice& value, const LogicalType& type) {
  const ValueType kind = type.kind;
  const bool is_string = value.kind == JsonKind::string;
  if (value.kind == JsonKind::null || kind == ValueType::json ||
      (is_string && kind == ValueType::text)) {
    return out += value.text, true;
  }
  if (kind == ValueType::text) return append_json_string(out, value.text), true;
  std::string scratch;
  const std::string_view text = value.value(scratch);
  if (text.empty()) return out += "null", true;
  if (kind == ValueType::boolean) {
    const std::optional<bool> flag = parse_boolean(text);
    if (flag) out += *flag ? "true" : "false";
    return flag.has_value();
  }
  if (!is_temporal(kind)) return append_number(out, text, type);
  std::optional<Temporal> time = parse_temporal(text);
  if (!time || !fit_to_type(*time, kind)) return false;
  append_temporal(out += '"', *time);
  out += '"';
  return true;
}

}  // namespace culvert::orchestrator
