#include <algorithm>
#include <bit>
#include <limits>
#include <map>

#include "connectors/postgres/destination/copy_format.hpp"
#include "connectors/postgres/destination/postgres_dialect.hpp"
#include "protocol/decimal.hpp"
#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::postgres {
namespace {

/// PostgreSQL counts from 2000-01-01.
constexpr std::int64_t epoch_days = 10'957;

/// Appends a value's length and bytes.
using Encoder = void (*)(ByteBuffer& out, const Cell& cell);

template <typename Integer>
void put(ByteBuffer& out, Integer value) {
  char* bytes = out.extend(sizeof value);
#pragma GCC unroll 8
  for (std::size_t i = 0; i < sizeof value; ++i) {
    bytes[i] = static_cast<char>(value >> (8 * (sizeof value - 1 - i)));
  }
}

template <typename Integer>
void put_sized(ByteBuffer& out, Integer value) {
  put<std::int32_t>(out, sizeof value);
  put(out, value);
}

void encode_text(ByteBuffer& out, const Cell& cell) {
  const auto text = std::get<std::string_view>(cell);
  put(out, static_cast<std::int32_t>(text.size()));
  out.append(text);
}

void encode_jsonb(ByteBuffer& out, const Cell& cell) {
  const auto text = std::get<std::string_view>(cell);
  constexpr char version = 1;
  put(out, static_cast<std::int32_t>(text.size() + 1));
  out.append(version);
  out.append(text);
}

void encode_boolean(ByteBuffer& out, const Cell& cell) {
  put_sized<std::int8_t>(out, std::get<bool>(cell) ? 1 : 0);
}

template <typename Integer>
void encode_integer(ByteBuffer& out, const Cell& cell) {
  const auto value = std::get<std::int64_t>(cell);
  if (!std::in_range<Integer>(value)) {
    throw Error(ErrorKind::data, "{} is beyond the integer type that the source declared", value);
  }
  put_sized(out, static_cast<Integer>(value));
}

void encode_double(ByteBuffer& out, const Cell& cell) {
  put_sized(out, std::bit_cast<std::uint64_t>(std::get<double>(cell)));
}

void encode_uuid(ByteBuffer& out, const Cell& cell) {
  const auto text = std::get<std::string_view>(cell);
  const auto nibble = [](char c) { return (c & 0xF) + (c >> 6) * 9; };
  put<std::int32_t>(out, 16);
  char* bytes = out.extend(16);
  for (std::size_t i = 0; i < text.size(); i += 2) {
    if (text[i] == '-') ++i;
    *bytes++ = static_cast<char>(nibble(text[i]) << 4 | nibble(text[i + 1]));
  }
}

/// A date as 32 bits of days, or a timestamp as 64 bits of microseconds.
template <typename Integer>
void encode_instant(ByteBuffer& out, const Cell& cell) {
  using Limits = std::numeric_limits<Integer>;
  const auto value = std::get<Moment>(cell);
  if (value.is_infinite()) return put_sized(out, value.days > 0 ? Limits::max() : Limits::min());
  std::int64_t count = value.days - epoch_days;
  if (sizeof(Integer) == 8) count = count * Moment::micros_per_day + value.micros;
  put_sized(out, static_cast<Integer>(count));
}

/// Four 16-bit fields (count, weight of the first digit, sign, scale), then digits to base 10,000.
void encode_numeric(ByteBuffer& out, const Cell& cell) {
  const auto text = std::get<std::string_view>(cell);
  const NumberParts number = split_number(text);
  const std::int64_t size = std::ssize(number.whole) + std::ssize(number.fraction);
  const auto digit = [&](std::int64_t i) {
    if (i < 0 || i >= size) return 0;
    const auto at = static_cast<std::size_t>(i);
    const std::size_t whole = number.whole.size();
    return (at < whole ? number.whole[at] : number.fraction[at - whole]) - '0';
  };
  // Groups of four are aligned on the decimal point; the server drops zeros at either end.
  const std::int64_t point = std::ssize(number.whole) + number.exponent;
  const std::int64_t padding = (4 - point % 4) % 4;
  const std::int64_t count = (padding + size + 3) / 4;
  std::uint16_t sign = number.negative ? 0x4000 : 0;
  if (number.size == 0) sign = text == "NaN" ? 0xC000 : text == "Infinity" ? 0xD000 : 0xF000;

  put(out, static_cast<std::int32_t>(8 + 2 * count));
  put(out, static_cast<std::uint16_t>(count));
  // With a negative weight, PostgreSQL 13 would take NaN for zero.
  put(out, static_cast<std::int16_t>(number.size == 0 ? 0 : (point + padding) / 4 - 1));
  put(out, sign);
  put(out, static_cast<std::int16_t>(std::max<std::int64_t>(size - point, 0)));
  for (std::int64_t i = -padding; i < size; i += 4) {
    const int group = digit(i) * 1000 + digit(i + 1) * 100 + digit(i + 2) * 10 + digit(i + 3);
    put(out, static_cast<std::int16_t>(group));
  }
}

/// Null unless the column's cells are sure to be spelt as the type's encoder expects.
Encoder encoder_for(const Column& column) {
  if (column.part == Part::ab_id || column.type.form == LogicalType::Form::uuid) return encode_uuid;
  if (column.type.form == LogicalType::Form::bytes) return encode_text;
  static const std::map<std::pair<ValueType, std::string>, Encoder> encoders{
      {{ValueType::boolean, "boolean"}, encode_boolean},
      {{ValueType::integer, "smallint"}, encode_integer<std::int16_t>},
      {{ValueType::integer, "integer"}, encode_integer<std::int32_t>},
      {{ValueType::integer, "bigint"}, encode_integer<std::int64_t>},
      {{ValueType::number, "numeric"}, encode_numeric},
      {{ValueType::number, "double precision"}, encode_double},
      {{ValueType::text, "text"}, encode_text},
      {{ValueType::text, "character"}, encode_text},
      {{ValueType::text, "character varying"}, encode_text},
      {{ValueType::date, "date"}, encode_instant<std::int32_t>},
      {{ValueType::timestamp, "timestamp without time zone"}, encode_instant<std::int64_t>},
      {{ValueType::timestamp_tz, "timestamp with time zone"}, encode_instant<std::int64_t>},
      {{ValueType::json, "json"}, encode_text},
      {{ValueType::json, "jsonb"}, encode_jsonb},
  };
  const auto found = encoders.find({column.type.kind, base_type(column)});
  return found == encoders.end() ? nullptr : found->second;
}

class BinaryFormat final : public CopyFormat {
 public:
  explicit BinaryFormat(std::vector<Encoder> encoders) : encoders_(std::move(encoders)) {}

  std::string_view name() const override { return "binary"; }
  /// The signature, no flags, and no extension.
  std::string_view header() const override { return {"PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0", 19}; }

  void encode(const RowBatch& batch, ByteBuffer& out) override {
    RowBatch::Reader cells(batch);
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      put(out, static_cast<std::int16_t>(encoders_.size()));
      for (const Encoder encoder : encoders_) {
        const Cell cell = cells.next();
        is_null(cell) ? put<std::int32_t>(out, -1) : encoder(out, cell);
      }
    }
  }

 private:
  std::vector<Encoder> encoders_;
};

}  // namespace

std::unique_ptr<CopyFormat> binary_format(const std::vector<Column>& columns) {
  std::vector<Encoder> encoders;
  for (const Column& column : columns) {
    const Encoder encoder = encoder_for(column);
    if (encoder == nullptr) return nullptr;
    encoders.push_back(encoder);
  }
  return std::make_unique<BinaryFormat>(std::move(encoders));
}

}  // namespace culvert::postgres
