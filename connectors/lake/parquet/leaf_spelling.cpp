#include <arrow/array.h>
#include <arrow/extension_type.h>
#include <arrow/util/decimal.h>
#include <arrow/util/float16.h>

#include <array>
#include <charconv>
#include <cmath>
#include <cstring>

#include "connectors/lake/parquet/schemas.hpp"
#include "connectors/lake/parquet/spelling.hpp"
#include "protocol/extensions.hpp"
#include "protocol/json_document.hpp"
#include "protocol/temporal.hpp"
#include "protocol/uuid.hpp"
#include "support/digest.hpp"

namespace culvert::lake {
namespace {

using Id = arrow::Type;
using Form = LogicalType::Form;

/// For arrays of `Value`s. `append` takes the output and one of them.
template <typename Value, typename Append>
Spelling fixed(const LogicalType& type, Append append) {
  return {schema_for(type), [append](Values values) -> Appender {
            return [append, first = values.array.data()->GetValues<Value>(1)](
                       std::string& out, std::int64_t i) { append(out, first[i]); };
          }};
}

/// For arrays of any kind of strings. `append` takes the output and one's bytes.
template <typename Append>
Spelling strings(const LogicalType& type, Append append) {
  const auto of = [append](const auto& array) -> Appender {
    return [append, &array](std::string& out, std::int64_t i) { append(out, array.GetView(i)); };
  };
  return {schema_for(type), [of](Values values) {
            const Id::type id = values.array.type_id();
            if (arrow::is_binary_like(id))
              return of(static_cast<const arrow::BinaryArray&>(values.array));
            if (arrow::is_large_binary_like(id))
              return of(static_cast<const arrow::LargeBinaryArray&>(values.array));
            if (arrow::is_binary_view_like(id))
              return of(static_cast<const arrow::BinaryViewArray&>(values.array));
            return of(static_cast<const arrow::FixedSizeBinaryArray&>(values.array));
          }};
}

/// A float gets the fewest digits that give the same value.
template <typename Number>
void append_number(std::string& out, Number value) {
  if constexpr (std::is_floating_point_v<Number>) {
    if (!std::isfinite(value)) {
      out += std::isnan(value) ? "\"NaN\"" : value > 0 ? "\"Infinity\"" : "\"-Infinity\"";
      return;
    }
  }
  std::array<char, 32> digits;
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), value).ptr);
}

template <typename Number>
Spelling number(const LogicalType& type) {
  return fixed<Number>(type, [](std::string& out, Number value) { append_number(out, value); });
}

/// Puts a point into the integer that ends `out`, from `start` on.
void scale_down(std::string& out, std::size_t start, int scale) {
  if (scale <= 0) return;
  if (out[start] == '-') ++start;
  const auto places = static_cast<std::size_t>(scale);
  if (const std::size_t digits = out.size() - start; digits <= places)
    out.insert(start, places + 1 - digits, '0');
  out.insert(out.size() - places, 1, '.');
}

template <typename Decimal>
Spelling decimal(const arrow::DataType& type) {
  const auto& declared = static_cast<const arrow::DecimalType&>(type);
  const auto append = [scale = declared.scale()](std::string& out, std::string_view bytes) {
    const std::size_t start = out.size();
    const Decimal value(reinterpret_cast<const std::uint8_t*>(bytes.data()));
    // Arrow's own way to the digits is slow, and most values need only 64 bits.
    if constexpr (std::is_same_v<Decimal, arrow::Decimal128>) {
      const auto low = static_cast<std::int64_t>(value.low_bits());
      if (value == low) append_number(out, low);
    }
    if (out.size() == start) out += value.ToIntegerString();
    scale_down(out, start, scale);
  };
  return strings(LogicalType::decimal(declared.precision(), declared.scale()), append);
}

int digits_of(arrow::TimeUnit::type unit) { return 3 * static_cast<int>(unit); }

std::int64_t nanos_in(arrow::TimeUnit::type unit) {
  return std::array<std::int64_t, 4>{nanos_per_second, 1'000'000, 1000, 1}.at(unit);
}

void append_quoted(std::string& out, const Temporal& value) {
  append_temporal(out += '"', value);
  out += '"';
}

/// DuckDB, and so Culvert, stores the infinities as the greatest integer and its negative.
bool append_infinity(std::string& out, std::int64_t value, std::int64_t greatest) {
  if (value != greatest && value != -greatest) return false;
  out += value > 0 ? "\"infinity\"" : "\"-infinity\"";
  return true;
}

Temporal split_days(std::int64_t count, std::int64_t unit_nanos) {
  const std::int64_t per_day = nanos_per_day / unit_nanos;
  const std::int64_t rest = count % per_day;
  return {count / per_day - (rest < 0 ? 1 : 0), (rest < 0 ? rest + per_day : rest) * unit_nanos};
}

Spelling timestamp(const arrow::TimestampType& type) {
  const bool has_zone = !type.timezone().empty();
  return {schema_of(has_zone ? ValueType::timestamp_tz : ValueType::timestamp),
          [has_zone, unit = nanos_in(type.unit())](Values values) -> Appender {
            const bool is_read_twice = !values.fine.type()->Equals(values.array.type());
            return [=, counts = values.array.data()->GetValues<std::int64_t>(1),
                    fine = values.fine.data()->GetValues<std::uint64_t>(1)](std::string& out,
                                                                            std::int64_t i) {
              // In nanoseconds the greatest integer is a day of the year 2262.
              if (unit > 1 && append_infinity(out, counts[i], INT64_MAX)) return;
              Temporal value = split_days(counts[i], unit);
              if (is_read_twice) {
                const std::uint64_t whole = static_cast<std::uint64_t>(counts[i]) * unit;
                *value.nanos += static_cast<std::int64_t>((fine[i] - whole) % unit);
              }
              if (has_zone) value.offset_seconds = 0;
              append_quoted(out, value);
            };
          }};
}

template <typename Count>
Spelling time_of_day(const arrow::DataType& type) {
  const std::int64_t unit = nanos_in(static_cast<const arrow::TimeType&>(type).unit());
  return fixed<Count>({ValueType::time}, [unit](std::string& out, std::int64_t count) {
    // A destination will report a number as a value that does not fit.
    if (count < 0 || count > nanos_per_day / unit) return append_number(out, count);
    append_quoted(out, {.nanos = count * unit});
  });
}

/// In seconds.
Spelling duration(const arrow::DurationType& type) {
  const int scale = digits_of(type.unit());
  return fixed<std::int64_t>(LogicalType::decimal(19, scale),
                             [scale](std::string& out, std::int64_t count) {
                               const std::size_t start = out.size();
                               append_number(out, count);
                               scale_down(out, start, scale);
                             });
}

Spelling interval() {
  Spelling spelling = strings({}, [](std::string& out, std::string_view bytes) {
    std::array<std::uint32_t, 3> parts{};
    std::memcpy(parts.data(), bytes.data(), sizeof parts);
    const auto [months, days, millis] = parts;
    out += fmt::format("\"P{}M{}DT{}.{:03}S\"", months, days, millis / 1000, millis % 1000);
  });
  set_native_type(spelling.schema, "postgres", "interval");
  return spelling;
}

/// Its arrays are those of its storage.
Spelling extension(const arrow::ExtensionType& type) {
  if (type.extension_name() == "arrow.json")
    return strings({ValueType::json, Form::document}, append_document);
  return strings({ValueType::text, Form::uuid}, [](std::string& out, std::string_view bytes) {
    append_uuid(out += '"', bytes);
    out += '"';
  });
}

Spelling boolean() {
  return {schema_of(ValueType::boolean), [](Values values) -> Appender {
            return
                [&array = static_cast<const arrow::BooleanArray&>(values.array)](
                    std::string& out, std::int64_t i) { out += array.Value(i) ? "true" : "false"; };
          }};
}

Spelling nothing_but_null() {
  Json schema = schema_of(ValueType::text);
  set_unobserved(schema);
  return {schema, [](Values) { return [](std::string& out, std::int64_t) { out += "null"; }; }};
}

}  // namespace

Spelling spelling_of(const LeafType& leaf) {
  const arrow::DataType& type = leaf.type;
  const auto integer = [](int bits) {
    return LogicalType{.kind = ValueType::integer, .bits = bits};
  };
  const LogicalType floating{ValueType::number, Form::floating};
  if (leaf.is_interval) return interval();
  switch (leaf.is_label ? Id::STRING : type.id()) {
    case Id::NA: return nothing_but_null();
    case Id::BOOL: return boolean();
    case Id::INT8: return number<std::int8_t>(integer(16));
    case Id::UINT8: return number<std::uint8_t>(integer(16));
    case Id::INT16: return number<std::int16_t>(integer(16));
    case Id::UINT16: return number<std::uint16_t>(integer(32));
    case Id::INT32: return number<std::int32_t>(integer(32));
    case Id::UINT32: return number<std::uint32_t>(integer(0));
    case Id::INT64: return number<std::int64_t>(integer(0));
    case Id::UINT64: return number<std::uint64_t>(LogicalType::decimal(20, 0));
    case Id::HALF_FLOAT:
      return fixed<std::uint16_t>(floating, [](std::string& out, std::uint16_t bits) {
        append_number(out, arrow::util::Float16::FromBits(bits).ToDouble());
      });
    case Id::FLOAT: return number<float>(floating);
    case Id::DOUBLE: return number<double>(floating);
    case Id::DECIMAL32: return decimal<arrow::Decimal32>(type);
    case Id::DECIMAL64: return decimal<arrow::Decimal64>(type);
    case Id::DECIMAL128: return decimal<arrow::Decimal128>(type);
    case Id::DECIMAL256: return decimal<arrow::Decimal256>(type);
    case Id::STRING:
    case Id::LARGE_STRING:
    case Id::STRING_VIEW: return strings({}, append_json_string);
    case Id::BINARY:
    case Id::LARGE_BINARY:
    case Id::BINARY_VIEW:
    case Id::FIXED_SIZE_BINARY:
      return strings({ValueType::text, Form::bytes}, [](std::string& out, std::string_view bytes) {
        append_base64(out += '"', bytes);
        out += '"';
      });
    case Id::DATE32:
      return fixed<std::int32_t>({ValueType::date}, [](std::string& out, std::int32_t days) {
        if (!append_infinity(out, days, INT32_MAX)) append_quoted(out, {days});
      });
    case Id::TIME32: return time_of_day<std::int32_t>(type);
    case Id::TIME64: return time_of_day<std::int64_t>(type);
    case Id::TIMESTAMP: return timestamp(static_cast<const arrow::TimestampType&>(type));
    case Id::DURATION: return duration(static_cast<const arrow::DurationType&>(type));
    case Id::EXTENSION: return extension(static_cast<const arrow::ExtensionType&>(type));
    default: throw Error(ErrorKind::data, "Culvert cannot read its type {}", type.ToString());
  }
}

}  // namespace culvert::lake
