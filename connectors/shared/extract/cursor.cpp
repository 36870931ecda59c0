#include "connectors/shared/extract/cursor.hpp"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <limits>

#include "connectors/shared/extract/read.hpp"
#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert::extract {
namespace {

constexpr std::string_view reset_advice = "Run `culvert reset` to read the stream from the start";

const SourceColumn& find_cursor(const ConfiguredStream& stream, const Table& table) {
  if (stream.cursor.empty()) {
    throw Error(ErrorKind::configuration,
                "an incremental read needs a `cursor`: a column that rises whenever a row changes");
  }
  const std::string name = join(stream.cursor, ".");
  const SourceColumn* column = stream.cursor.size() == 1 ? table.column(name) : nullptr;
  if (column == nullptr) {
    throw Error(ErrorKind::configuration, "the cursor '{}' is not a column.{}", name,
                did_you_mean(name, table.column_names()));
  }
  if (!column->usable_as_cursor) {
    throw Error(ErrorKind::configuration,
                "'{}' cannot be the cursor, because its type is {}. Choose a timestamp, date, "
                "number or text column",
                name, column->sql_type);
  }
  return *column;
}

bool is_date(std::string_view text) {
  return parse_temporal(text).value_or(Temporal()).days.has_value();
}

std::string time_before(Temporal time, std::int64_t millis, ValueType type) {
  const Temporal span = from_epoch_millis(millis);
  time = time.in_utc();
  time = Temporal{*time.days - *span.days, *time.nanos - *span.nanos}.in_utc();
  if (type != ValueType::timestamp_tz) time.offset_seconds.reset();
  if (type == ValueType::date) time.nanos.reset();
  return to_string(time);
}

std::string number_before(const std::string& value, const std::string& span, ValueType type) {
  const long double amount = std::strtold(span.c_str(), nullptr);
  const long double lower = std::strtold(value.c_str(), nullptr) - amount;
  if (type == ValueType::integer) {
    constexpr long double lowest = std::numeric_limits<std::int64_t>::min();
    return std::to_string(static_cast<std::int64_t>(std::max(std::floor(lower), lowest)));
  }
  // Rounding may only widen the window.
  return fmt::format("{}", lower - (std::fabs(lower) + amount) * 1e-15L);
}

}  // namespace

Cursor::Cursor(const ConfiguredStream& stream, const Table& table)
    : column_(find_cursor(stream, table)), lookback_(stream.options.lookback) {
  if (!lookback_.empty()) check_lookback(stream);
}

std::optional<CursorPosition> Cursor::load(const Json& state) const {
  if (state.is_null() || state == Json::object()) return std::nullopt;
  require_known_state_version(state);
  if (!state["cursor"].is_string() || !state.contains("value")) {
    throw Error(
        ErrorKind::configuration,
        R"(the saved state has no "cursor" and "value", so it is not from a cursor read. {})",
        reset_advice);
  }
  if (state["cursor"].text() != column_.name) {
    throw Error(ErrorKind::configuration,
                "the cursor was '{}' and is now '{}'. {}, or change the cursor back",
                state["cursor"].text(), column_.name, reset_advice);
  }
  CursorPosition position;
  try {
    position.ties = Ties::from_json(state["ties"]);
  } catch (const Error& error) {
    throw Error(ErrorKind::configuration, "the saved state is damaged: {}. {}", error.what(),
                reset_advice);
  }
  if (state["value"].is_null()) return position;

  const std::string& value = state["value"].text();
  const bool fits =
      family() == "text" || ascii_lower(value) == "-infinity" ||
      (family() == "time" ? is_date(value) || is_spelt_like_date(value) : is_json_number(value));
  if (!fits || (state.contains("type") && state["type"].text() != saved_type())) {
    throw Error(ErrorKind::configuration,
                "the saved value '{}' does not fit the cursor '{}', whose type is now {}. {}",
                abbreviated(value), column_.name, column_.sql_type, reset_advice);
  }
  position.value = value;
  return position;
}

Json Cursor::save(const CursorPosition& position) const {
  return Json::object({{"version", state_version},
                       {"cursor", column_.name},
                       {"type", saved_type()},
                       {"value", position.value},
                       {"ties", position.ties.to_json()}});
}

std::optional<std::string> Cursor::look_back_from(const std::string& value) const {
  if (lookback_.empty() || ascii_lower(value) == "-infinity") return std::nullopt;
  if (family() == "number") return number_before(value, lookback_, column_.type);
  if (!is_date(value)) return std::nullopt;
  return time_before(*parse_temporal(value), *parse_duration_millis(lookback_), column_.type);
}

void Cursor::spell(std::string& out, std::string_view value) const {
  out.clear();
  if (family() == "number" && append_plain_decimal(out, value)) return;
  if (family() != "text" && (value == "infinity" || value == "Infinity" || value == "NaN")) {
    throw Error(ErrorKind::data,
                "a row's cursor '{}' is {}, which would hide every later change. Correct the row, "
                "or choose another cursor",
                column_.name, value);
  }
  out = value;
}

std::string_view Cursor::family() const {
  if (column_.type == ValueType::text) return "text";
  return column_.type == ValueType::integer || column_.type == ValueType::number ? "number"
                                                                                 : "time";
}

/// Giving a column a time zone moves its values by the server's offset.
std::string_view Cursor::saved_type() const {
  return column_.type == ValueType::timestamp_tz && !column_.inferred ? "instant" : family();
}

void Cursor::require_byte_order(std::string_view earlier, std::string_view later) const {
  if (family() != "text" || earlier < later) return;
  throw Error(
      ErrorKind::configuration,
      "the collation of the cursor '{}' puts '{}' after '{}', but versions are ordered by bytes, "
      "so an update could be lost. Choose another cursor, or give the column a collation that "
      "compares bytes, then "
      "run `culvert reset`",
      column_.name, abbreviated(later), abbreviated(earlier));
}

void Cursor::check_lookback(const ConfiguredStream& stream) const {
  if (!is_keyed(stream.load_mode())) {
    throw Error(ErrorKind::configuration, "{}", lookback_needs_key);
  }
  if (family() == "text") {
    throw Error(ErrorKind::configuration,
                "`lookback` needs a timestamp, date or number cursor, and '{}' is text",
                column_.name);
  }
  const bool valid = family() == "time" ? parse_duration_millis(lookback_).has_value()
                                        : is_json_number(lookback_) && !lookback_.starts_with('-');
  if (!valid) {
    throw Error(ErrorKind::configuration, "`lookback: {}` does not suit the cursor '{}'. Give {}",
                lookback_, column_.name,
                family() == "time" ? "a duration, such as 10m" : "a number, such as 100");
  }
}

}  // namespace culvert::extract
