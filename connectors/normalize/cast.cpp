#include "connectors/normalize/cast.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "connectors/normalize/hash_text.hpp"
#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

// The range of dates, in days since 1970. It is PostgreSQL's, so that all databases agree.
constexpr std::int64_t first_day = -2'440'588;
constexpr std::int64_t last_timestamp_day = 106'762'939;
constexpr std::int64_t last_date_day = 2'145'042'905;

Cast unchanged(std::string_view text) { return {text, text}; }

/// Digits that need no further look: they are canonical, and fit 64 bits.
bool is_short_natural(std::string_view text) {
  return text.size() <= 18 && (text[0] != '0' || text.size() == 1) &&
         std::ranges::all_of(text, is_digit);
}

bool survives_as_double(std::string_view plain) {
  constexpr std::size_t always_exact_digits = 15;
  if (plain.size() <= always_exact_digits || parse_integer(plain)) return true;
  double value = 0;
  if (std::from_chars(plain.begin(), plain.end(), value).ec != std::errc()) return false;
  std::array<char, 32> shortest{};
  char* end = std::to_chars(shortest.begin(), shortest.end(), value).ptr;
  std::string again;
  append_plain_decimal(again, {shortest.data(), end});
  return again == plain;
}

std::optional<Cast> to_boolean(std::string_view text) {
  if (text == "true" || text == "false") return unchanged(text);
  const std::string word = ascii_lower(text.substr(0, 6));
  if (word == "true" || word == "1") return unchanged("true");
  if (word == "false" || word == "0") return unchanged("false");
  return std::nullopt;
}

/// `value` with just the parts that `type` has, unless that would lose something.
std::optional<Temporal> reshaped(Temporal value, ValueType type) {
  const bool has_date = type != ValueType::time && type != ValueType::time_tz;
  const bool has_zone = type == ValueType::time_tz || type == ValueType::timestamp_tz;
  if (value.days.has_value() != has_date) return std::nullopt;
  if (!has_zone && value.offset_seconds.value_or(0) != 0) return std::nullopt;
  if (type == ValueType::date && value.nanos.value_or(0) != 0) return std::nullopt;

  if (type == ValueType::timestamp_tz) value = value.in_utc();
  const std::int64_t last_day = type == ValueType::date ? last_date_day : last_timestamp_day;
  if (has_date && (*value.days < first_day || *value.days > last_day)) return std::nullopt;
  Temporal result{.days = value.days};
  if (type != ValueType::date) result.nanos = value.nanos.value_or(0);
  if (has_zone) result.offset_seconds = value.offset_seconds.value_or(0);
  return result;
}

}  // namespace

Cast Caster::cast(const JsonSlice& value, const Column& column) {
  if (value.kind == JsonKind::null) {
    // A database's own JSON type tells null from NULL; for the latter the field is absent.
    return column.native == "json" || column.native == "jsonb" ? unchanged("null") : Cast();
  }
  const std::string_view text = value.value(unescaped_);
  if (column.type == ValueType::text) return to_text(value, text);
  if (text.empty() && (column.type != ValueType::json || column.container)) return {};

  std::optional<Cast> result;
  switch (column.type) {
    case ValueType::json: return to_json(value, text);
    case ValueType::boolean: result = to_boolean(text); break;
    case ValueType::integer: result = to_integer(text); break;
    case ValueType::number: result = to_number(text); break;
    default: result = to_temporal(text, column.type);
  }
  if (result) return *result;
  // The same kind of database wrote the value, and may know more of its type: 24:00 is a time.
  if (column.native.starts_with("time") && column.type < ValueType::timestamp &&
      text.starts_with("24:")) {
    return to_text(value, text);
  }
  return {.hashed = text, .change = Change::misfit};
}

std::optional<Cast> Caster::to_integer(std::string_view text) {
  if (is_short_natural(text)) return unchanged(text);
  canonical_.clear();
  if (!append_plain_decimal(canonical_, text) || !parse_integer(canonical_)) return std::nullopt;
  return unchanged(canonical_);
}

std::optional<Cast> Caster::to_number(std::string_view text) {
  canonical_.clear();
  if (append_plain_decimal(canonical_, text)) {
    // An exact database keeps the scale as well: 1.50 stays 1.50.
    if (database_.exact_numbers) return Cast{text, canonical_};
    if (survives_as_double(canonical_)) return unchanged(canonical_);
    double value = 0;
    if (std::from_chars(text.begin(), text.end(), value).ec == std::errc()) {
      return Cast{canonical_, canonical_, Change::rounded};
    }
    return Cast{.hashed = canonical_, .change = Change::unstorable};
  }
  if (text == "NaN" && !database_.exact_numbers) {
    return Cast{.hashed = text, .change = Change::unstorable};
  }
  if (text == "NaN" || text == "Infinity" || text == "-Infinity") return unchanged(text);
  return std::nullopt;
}

std::optional<Cast> Caster::to_temporal(std::string_view text, ValueType type) {
  std::optional<Temporal> value = parse_temporal(text);
  if (value) value = reshaped(*value, type);
  if (!value) {
    const bool endless = text == "infinity" || text == "-infinity";
    if (endless && type != ValueType::time && type != ValueType::time_tz) return unchanged(text);
    return std::nullopt;
  }
  canonical_.clear();
  append_temporal(canonical_, *value);
  const std::int64_t excess = database_.nanoseconds ? 0 : value->nanos.value_or(0) % 1000;
  if (excess == 0) return unchanged(canonical_);
  *value->nanos -= excess;
  fitted_ = to_string(*value);
  return Cast{fitted_, canonical_, Change::truncated};
}

Cast Caster::to_text(const JsonSlice& value, std::string_view text) {
  fitted_.clear();
  if (!value.irregular || !append_storable_text(fitted_, text)) return unchanged(text);
  return {fitted_, text, Change::replaced};
}

Cast Caster::to_json(const JsonSlice& value, std::string_view text) {
  Cast result{value.text, text};
  if (value.kind != JsonKind::string) {
    canonical_.clear();
    append_canonical_json(canonical_, value);
    result.hashed = canonical_;
  }
  if (value.irregular) {
    fitted_.clear();
    append_repaired_json(fitted_, value);
    result.stored = fitted_;
    result.change = Change::replaced;
  }
  return result;
}

}  // namespace culvert
