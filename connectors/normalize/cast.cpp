#include "connectors/normalize/cast.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "connectors/normalize/hash_text.hpp"
#include "protocol/decimal.hpp"
#include "protocol/error.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

// The range of dates, in days since 1970. It is PostgreSQL's, so that all databases agree.
constexpr std::int64_t first_day = -2'440'588;
constexpr std::int64_t last_timestamp_day = 106'762'939;
constexpr std::int64_t last_date_day = 2'145'042'905;

Cast unchanged(std::string_view text) { return {text, text}; }
Cast misfit(std::string_view text) { return {.hashed = text, .change = Change::misfit}; }

/// Digits that need no further look: they are canonical, and fit 64 bits.
bool is_short_natural(std::string_view text) {
  return text.size() <= 18 && (text[0] != '0' || text.size() == 1) &&
         std::ranges::all_of(text, [](char c) { return is_digit(c); });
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

Cast to_boolean(std::string_view text) {
  if (text == "true" || text == "false") return unchanged(text);
  const std::string word = ascii_lower(text.substr(0, 6));
  if (word == "true" || word == "1") return unchanged("true");
  if (word == "false" || word == "0") return unchanged("false");
  return misfit(text);
}

/// Leaves `value` with just the parts that `type` has. Returns false if that would lose something.
bool reshape(Temporal& value, ValueType type) {
  const bool has_date = type != ValueType::time && type != ValueType::time_tz;
  const bool has_zone = type == ValueType::time_tz || type == ValueType::timestamp_tz;
  const std::int64_t nanos = value.nanos.value_or(0);
  const int offset = value.offset_seconds.value_or(0);
  if (value.days.has_value() != has_date) return false;
  if ((!has_zone && offset != 0) || (type == ValueType::date && nanos != 0)) return false;

  value.nanos = nanos;
  value.offset_seconds = offset;
  if (type == ValueType::date) value.nanos.reset();
  if (!has_zone) value.offset_seconds.reset();
  if (type == ValueType::timestamp_tz && offset != 0) value = value.in_utc();
  const std::int64_t last_day = type == ValueType::date ? last_date_day : last_timestamp_day;
  return !has_date || (*value.days >= first_day && *value.days <= last_day);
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

  switch (column.type) {
    case ValueType::json: return to_json(value, text);
    case ValueType::boolean: return to_boolean(text);
    case ValueType::integer: return to_integer(text);
    case ValueType::number: return to_number(text);
    default: break;
  }
  // The same kind of database wrote the value, and may know more of its type: 24:00 is a time.
  if (text.starts_with("24:") && column.native.starts_with("time") &&
      column.type < ValueType::timestamp &&
      to_temporal(text, column.type).change == Change::misfit) {
    return to_text(value, text);
  }
  return to_temporal(text, column.type);
}

Cast Caster::to_integer(std::string_view text) {
  if (is_short_natural(text)) return unchanged(text);
  canonical_.clear();
  if (!append_plain_decimal(canonical_, text) || !parse_integer(canonical_)) return misfit(text);
  return unchanged(canonical_);
}

Cast Caster::to_number(std::string_view text) {
  canonical_.clear();
  if (append_plain_decimal(canonical_, text)) {
    note_growth(text);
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
  return misfit(text);
}

Cast Caster::to_temporal(std::string_view text, ValueType type) {
  std::optional<Temporal> value = parse_temporal(text);
  if (!value || !reshape(*value, type)) {
    const bool endless = text == "infinity" || text == "-infinity";
    if (endless && type != ValueType::time && type != ValueType::time_tz) return unchanged(text);
    return misfit(text);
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
    append_canonical_json(canonical_, value, value.text.size() + spare_bytes_);
    note_growth(value.text);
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

void Caster::note_growth(std::string_view original) {
  if (canonical_.size() <= original.size()) return;
  const std::size_t growth = canonical_.size() - original.size();
  if (growth > spare_bytes_) {
    throw Error(ErrorKind::data,
                "a record's numbers have exponents that add more than the limit of {} MiB of "
                "digits. Exclude the field, or set `tables: raw`",
                max_growth_bytes >> 20);
  }
  spare_bytes_ -= growth;
}

}  // namespace culvert
