#include "connectors/shared/normalize/cast.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <limits>

#include <fmt/format.h>

#include "connectors/shared/normalize/plain_moment.hpp"
#include "protocol/decimal.hpp"
#include "protocol/error.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

using Form = LogicalType::Form;

Cast unchanged(std::string_view text) { return {text, text}; }
Cast misfit(std::string_view text) { return {.hashed = text, .change = Change::misfit}; }

Cast unstorable(std::string_view hashed) {
  return {.hashed = hashed, .change = Change::unstorable};
}

/// Digits that need no further look: they are canonical, and fit 64 bits.
std::optional<std::int64_t> short_natural(std::string_view text) {
  if (text.size() > 18 || (text[0] == '0' && text.size() > 1)) return std::nullopt;
  std::int64_t value = 0;
  for (const char c : text) {
    if (!is_digit(c)) return std::nullopt;
    value = value * 10 + (c - '0');
  }
  return value;
}

/// Whether `value` would be printed as `plain`, from which it was read.
bool survives_as_double(std::string_view plain, double value) {
  constexpr std::size_t always_exact_digits = 15;
  if (plain.size() <= always_exact_digits) return true;
  std::string again;
  append_plain_decimal(again, fmt::to_string(value));
  return again == plain;
}

/// Cuts the digits after the point that `type` has no room for.
Cast to_decimal(std::string_view plain, const LogicalType& type) {
  const std::size_t point = std::min(plain.find('.'), plain.size());
  const std::string_view whole = plain.substr(0, point).substr(plain.starts_with('-') ? 1 : 0);
  if (whole != "0" && std::ssize(whole) > type.precision - type.scale) return unstorable(plain);
  const std::size_t end = point + (type.scale == 0 ? 0 : 1 + type.scale);
  if (plain.size() <= end) return unchanged(plain);
  return {plain.substr(0, end), plain, Change::truncated};
}

Cast to_boolean(std::string_view text) {
  if (text == "true" || text == "false") return {text == "true", text};
  const std::string word = ascii_lower(text.substr(0, 6));
  if (word == "true" || word == "1") return {true, "true"};
  if (word == "false" || word == "0") return {false, "false"};
  return misfit(text);
}

/// In the one spelling that every database gives back.
bool is_uuid(std::string_view text) {
  constexpr std::string_view pattern = "00000000-0000-0000-0000-000000000000";
  return std::ranges::equal(text, pattern, [](char c, char wanted) {
    return wanted == '-' ? c == '-' : is_digit(c) || (c >= 'a' && c <= 'f');
  });
}

bool is_longer(std::string_view text, int characters) {
  const auto starts_character = [](char c) { return (c & 0xC0) != 0x80; };
  return std::ssize(text) > characters &&
         std::ranges::count_if(text, starts_character) > characters;
}

Moment moment_of(const Temporal& value) {
  return {static_cast<std::int32_t>(value.days.value_or(0)), value.nanos.value_or(0) / 1000};
}

}  // namespace

Cast Caster::cast(const JsonSlice& value, const Column& column) {
  const LogicalType& type = column.type;
  if (value.kind == JsonKind::null) return type.form == Form::document ? unchanged("null") : Cast();
  const std::string_view text = value.value(unescaped_);
  if (type.kind == ValueType::text) return to_text(value, text, type);
  if (text.empty() && (type.kind != ValueType::json || column.container)) return {};
  switch (type.kind) {
    case ValueType::json: return to_json(value, text);
    case ValueType::boolean: return to_boolean(text);
    case ValueType::integer: return to_integer(text, type.bits);
    case ValueType::number: return to_number(text, type);
    default: break;
  }
  const Cast moment = to_temporal(text, type.kind);
  const bool is_odd = moment.change && limits_.odd_dates && !column.native.empty();
  return is_odd && is_spelt_like_date(text) ? unchanged(text) : moment;
}

Cast Caster::to_integer(std::string_view text, int bits) {
  std::optional<std::int64_t> value = short_natural(text);
  if (!value) {
    canonical_.clear();
    if (append_plain_decimal(canonical_, text)) value = parse_integer(canonical_);
    if (!value) return misfit(text);
    text = canonical_;
  }
  const bool fits = bits == 0 || (bits == 16 ? std::in_range<std::int16_t>(*value)
                                             : std::in_range<std::int32_t>(*value));
  return fits ? Cast{*value, text} : unstorable(text);
}

Cast Caster::to_number(std::string_view text, const LogicalType& type) {
  const bool floating = type.form == Form::floating;
  canonical_.clear();
  if (append_plain_decimal(canonical_, text)) {
    note_growth(text);
    if (type.is_decimal()) return to_decimal(canonical_, type);
    if (floating) return to_double(text);
    // An exact database keeps the scale as well: 1.50 stays 1.50.
    if (limits_.exact_numbers) return {text, canonical_};
    const std::optional<std::int64_t> integer = parse_integer(canonical_);
    return integer ? Cast{*integer, canonical_} : to_double(text);
  }

  if (text != "NaN" && text != "Infinity" && text != "-Infinity") return misfit(text);
  const bool has_infinity = limits_.infinity && (floating || limits_.exact_infinity);
  if (type.is_decimal() || !(text == "NaN" ? limits_.nan : has_infinity)) {
    return unstorable(text);
  }
  if (limits_.exact_numbers && !floating) return unchanged(text);
  double value = 0;
  std::from_chars(text.begin(), text.end(), value);
  return {value, text};
}

Cast Caster::to_double(std::string_view text) const {
  double value = 0;
  if (std::from_chars(text.begin(), text.end(), value).ec != std::errc()) {
    return unstorable(canonical_);
  }
  if (survives_as_double(canonical_, value)) return {value, canonical_};
  return {value, canonical_, Change::rounded};
}

Cast Caster::to_temporal(std::string_view text, ValueType kind) {
  std::string_view plain = text;
  if (kind == ValueType::timestamp_tz && text.ends_with('Z')) {
    plain = canonical_.assign(text, 0, text.size() - 1).append("+00:00");
  }
  if (Moment moment; read_plain_moment(plain, kind, moment)) {
    return limits_.times_as_text ? unchanged(plain) : Cast{moment, plain};
  }
  std::optional<Temporal> value = parse_temporal(text);
  if (!value || !fit_to_type(*value, kind)) {
    if (!has_date(kind)) return to_end_of_day(text, kind);
    if (text != "infinity" && text != "-infinity") return misfit(text);
    if (!limits_.infinity) return unstorable(text);
    if (limits_.times_as_text) return unchanged(text);
    return {Moment{text == "infinity" ? Moment::after_all : Moment::before_all}, text};
  }

  canonical_.clear();
  append_temporal(canonical_, *value);
  if (limits_.times_as_text) return unchanged(canonical_);
  const std::int64_t last_day =
      kind == ValueType::date ? limits_.last_date_day : limits_.last_timestamp_day;
  if (has_date(kind) && (*value->days < limits_.first_day || *value->days > last_day)) {
    return unstorable(canonical_);
  }

  Cast result{moment_of(*value), canonical_};
  const std::int64_t excess = value->nanos.value_or(0) % 1000;
  if (excess != 0) result.change = Change::truncated;
  if (kind == ValueType::time_tz) {
    *value->nanos -= excess;
    result.stored = std::string_view(fitted_ = to_string(*value));
  }
  return result;
}

/// 24:00:00 is no time of RFC 3339, but databases have it.
Cast Caster::to_end_of_day(std::string_view text, ValueType kind) const {
  constexpr std::string_view end_of_day = "24:00:00";
  if (!text.starts_with(end_of_day)) return misfit(text);
  const std::string_view zone = text.substr(end_of_day.size());
  if (kind == ValueType::time) {
    if (!zone.empty()) return misfit(text);
    return limits_.times_as_text ? unchanged(text) : Cast{Moment{0, Moment::micros_per_day}, text};
  }
  const bool has_offset = zone.starts_with('+') || zone.starts_with('-');
  return has_offset && parse_temporal("00:00:00" + std::string(zone)) ? unchanged(text)
                                                                      : misfit(text);
}

Cast Caster::to_text(const JsonSlice& value, std::string_view text, const LogicalType& type) {
  fitted_.clear();
  if (type.form == Form::uuid) return is_uuid(text) ? unchanged(text) : misfit(text);
  if (type.form == Form::bytes) {
    try {
      return {std::string_view(fitted_ = decode_base64(text)), text};
    } catch (const Error&) {
      return misfit(text);
    }
  }
  const bool replaced = value.irregular && append_storable_text(fitted_, text);
  if (type.length > 0 && is_longer(replaced ? fitted_ : text, type.length)) return unstorable(text);
  return replaced ? Cast{std::string_view(fitted_), text, Change::replaced} : unchanged(text);
}

Cast Caster::to_json(const JsonSlice& value, std::string_view text) {
  Cast result{value.text, text};
  if (value.kind != JsonKind::string) {
    canonical_.clear();
    json_.append(canonical_, value, value.text.size() + spare_bytes_);
    note_growth(value.text);
    result.hashed = canonical_;
  }
  if (value.irregular) {
    fitted_.clear();
    append_repaired_json(fitted_, value);
    result.stored = std::string_view(fitted_);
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

Cell instant_cell(std::int64_t epoch_millis, const ValueLimits& limits, std::string& text) {
  const Temporal value = from_epoch_millis(epoch_millis);
  if (!limits.times_as_text) return moment_of(value);
  text.clear();
  append_temporal(text, value);
  return std::string_view(text);
}

}  // namespace culvert
