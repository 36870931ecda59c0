#include "connectors/mysql/source/binlog/row_images.hpp"

#include <array>
#include <bit>
#include <chrono>
#include <utility>

#include <fmt/compile.h>

#include "connectors/mysql/source/binlog/binary_json.hpp"
#include "connectors/mysql/source/binlog/compression.hpp"
#include "connectors/mysql/source/binlog/packed_values.hpp"

namespace culvert::mysql_source::binlog {
namespace {

using Kind = ColumnType::Kind;

bool has_bit(std::string_view bitmap, std::size_t index) {
  return index / 8 < bitmap.size() && (bitmap[index / 8] >> (index % 8) & 1) != 0;
}

/// Two digits take a byte.
std::size_t fraction_bytes(unsigned scale) { return (scale + 1) / 2; }

WireColumn with_fraction(WireType type, std::size_t whole_bytes, ByteReader& metadata) {
  const unsigned scale = metadata.byte();
  if (scale > 6) throw damage_error("a time has more than six digits after the point");
  return {.type = type, .size = whole_bytes + fraction_bytes(scale), .scale = scale};
}

/// CHAR, ENUM and SET share a number. The metadata has the true type, and borrows two of its bits
/// for the length.
WireColumn fixed_string(ByteReader& metadata) {
  const unsigned first = metadata.byte();
  const unsigned length = metadata.byte() | (~first & 0x30) << 4;
  const auto type = static_cast<WireType>(first | 0x30);
  if (type == WireType::enumeration || type == WireType::set) return {type, length};
  return {.type = WireType::string, .length_bytes = length > 255 ? 2U : 1U};
}

std::optional<WireColumn> read_column(WireType type, ByteReader& metadata) {
  switch (type) {
    case WireType::int8:
    case WireType::year: return {{type, 1}};
    case WireType::int16: return {{type, 2}};
    case WireType::int24:
    case WireType::date: return {{type, 3}};
    case WireType::int32: return {{type, 4}};
    case WireType::int64: return {{type, 8}};
    case WireType::single:
    case WireType::double_: return {{type, metadata.byte()}};
    case WireType::decimal: {
      const unsigned precision = metadata.byte();
      const unsigned scale = metadata.byte();
      return {{type, decimal_bytes(precision, scale), 0, precision, scale}};
    }
    case WireType::bit: {
      const bool has_odd_bits = metadata.byte() != 0;
      return {{type, metadata.byte() + (has_odd_bits ? 1U : 0U)}};
    }
    case WireType::time: return with_fraction(type, 3, metadata);
    case WireType::timestamp: return with_fraction(type, 4, metadata);
    case WireType::datetime: return with_fraction(type, 5, metadata);
    case WireType::string: return fixed_string(metadata);
    case WireType::varchar:
    case WireType::compressed_varchar: return {{type, 0, metadata.little(2) > 255 ? 2U : 1U}};
    case WireType::blob:
    case WireType::compressed_blob:
    case WireType::geometry:
    case WireType::json:
    case WireType::vector: return {{type, 0, metadata.byte()}};
    default: return std::nullopt;
  }
}

std::uint64_t to_micros(std::uint64_t fraction, unsigned scale) {
  constexpr std::array<std::uint64_t, 4> factors{0, 10'000, 100, 1};
  return fraction * factors[fraction_bytes(scale)];
}

void append_timestamp(std::string& out, std::uint64_t seconds, std::uint64_t micros) {
  if (seconds == 0 && micros == 0) return append_datetime(out, 0, 0);
  constexpr std::uint64_t seconds_per_day = 86'400;
  const std::chrono::year_month_day day(
      std::chrono::sys_days(std::chrono::days(seconds / seconds_per_day)));
  const std::uint64_t months =
      static_cast<int>(day.year()) * 13U + static_cast<unsigned>(day.month());
  seconds %= seconds_per_day;
  append_datetime(out,
                  months << 22 | static_cast<unsigned>(day.day()) << 17 | seconds / 3600 << 12 |
                      seconds / 60 % 60 << 6 | seconds % 60,
                  micros);
}

/// Times are stored with half their range added, so that their bytes sort as they do.
void append_moment(std::string& out, const WireColumn& column, ByteReader value) {
  const std::size_t fraction = fraction_bytes(column.scale);
  if (column.type == WireType::time) {
    const std::uint64_t zero = 1ULL << (8 * column.size - 1);
    const std::uint64_t stored = value.big(column.size);
    const std::uint64_t size = stored < zero ? zero - stored : stored - zero;
    return append_duration(out, stored < zero, size >> (8 * fraction),
                           to_micros(size & ((1ULL << (8 * fraction)) - 1), column.scale));
  }
  const std::uint64_t whole = value.big(column.size - fraction);
  const std::uint64_t micros = to_micros(value.big(fraction), column.scale);
  if (column.type == WireType::timestamp) return append_timestamp(out, whole, micros);
  append_datetime(out, whole & ((1ULL << 39) - 1), micros);
}

/// An ENUM's 0 is the empty text, which stands for a value that did not fit.
void append_labels(std::string& out, const ColumnType& type, std::uint64_t number) {
  if (type.kind == Kind::enumeration) {
    if (number > 0) out += number <= type.labels.size() ? type.labels[number - 1] : "?";
    return;
  }
  for (std::size_t bit = 0; number != 0; ++bit, number >>= 1) {
    if ((number & 1) == 0) continue;
    if (!out.empty()) out += ',';
    out += bit < type.labels.size() ? type.labels[bit] : "?";
  }
}

void append_scalar(std::string& out, const WireColumn& column, const ColumnType& type,
                   ByteReader value) {
  const auto append = [&](auto number) {
    fmt::format_to(std::back_inserter(out), FMT_COMPILE("{}"), number);
  };
  switch (type.kind) {
    case Kind::integer:
      return type.is_unsigned ? append(value.little(column.size))
                              : append(value.signed_little(column.size));
    case Kind::year: {
      const int stored = value.byte();
      return append(type.size == 2 ? stored % 100 : stored == 0 ? 0 : 1900 + stored);
    }
    case Kind::decimal: return append_decimal(out, value.rest(), column.precision, column.scale);
    case Kind::single:
      return append(double{std::bit_cast<float>(static_cast<std::uint32_t>(value.little(4)))});
    case Kind::double_: return append(std::bit_cast<double>(value.little(8)));
    case Kind::bit: return append(value.big(column.size));
    case Kind::date: {
      const std::uint64_t fields = value.little(3);
      fmt::format_to(std::back_inserter(out), FMT_COMPILE("{:04}-{:02}-{:02}"), fields >> 9,
                     fields >> 5 & 0xF, fields & 0x1F);
      return;
    }
    case Kind::enumeration:
    case Kind::set: return append_labels(out, type, value.little(column.size));
    default: return append_moment(out, column, value);
  }
}

}  // namespace

bool WireColumn::suits(const ColumnType& declared) const {
  const auto is_sized = [&](Kind kind) {
    return declared.kind == kind && std::cmp_equal(size, declared.size);
  };
  const auto is_scaled = [&](Kind kind) {
    return declared.kind == kind && std::cmp_equal(scale, declared.scale);
  };
  const bool is_string = declared.kind == Kind::text || declared.kind == Kind::bytes;
  switch (type) {
    case WireType::year: return declared.kind == Kind::year;
    case WireType::single: return declared.kind == Kind::single;
    case WireType::double_: return declared.kind == Kind::double_;
    case WireType::decimal: return is_scaled(Kind::decimal);
    case WireType::bit: return declared.kind == Kind::bit;
    case WireType::date: return declared.kind == Kind::date;
    case WireType::time: return is_scaled(Kind::time);
    case WireType::timestamp: return is_scaled(Kind::timestamp);
    case WireType::datetime: return is_scaled(Kind::datetime);
    case WireType::enumeration: return declared.kind == Kind::enumeration;
    case WireType::set: return declared.kind == Kind::set;
    case WireType::geometry: return declared.kind == Kind::geometry;
    case WireType::json: return declared.kind == Kind::json;
    case WireType::string:
      return is_string || declared.kind == Kind::uuid || declared.kind == Kind::address;
    // MariaDB's JSON is text.
    default:
      return length_bytes > 0 ? is_string || declared.kind == Kind::json : is_sized(Kind::integer);
  }
}

std::vector<WireColumn> columns_of(const TableMap& map) {
  ByteReader metadata(map.metadata);
  std::vector<WireColumn> columns;
  for (const char type : map.types) {
    const std::optional<WireColumn> column = read_column(static_cast<WireType>(type), metadata);
    if (!column) return {};
    columns.push_back(*column);
  }
  return columns;
}

bool RowImages::next() {
  const std::size_t unread = rest_.rest().size();
  if (unread == 0) return false;
  if (changes_.kind != RowChanges::Kind::insert) read(changes_.old_columns, old_row_);
  if (changes_.kind != RowChanges::Kind::remove) read(changes_.new_columns, new_row_);
  if (rest_.rest().size() == unread) throw damage_error("a row has no columns");
  return true;
}

/// A bit for each present column says whether it is NULL, and the other values follow.
void RowImages::read(std::string_view present, std::vector<Cell>& row) {
  row.assign(columns_.size(), {});
  std::size_t count = 0;
  for (std::size_t i = 0; i < row.size(); ++i) count += has_bit(present, i) ? 1 : 0;
  const std::string_view nulls = rest_.take((count + 7) / 8);
  for (std::size_t i = 0, nth = 0; i < row.size(); ++i) {
    if (!has_bit(present, i)) continue;
    const WireColumn& column = columns_[i];
    row[i] =
        has_bit(nulls, nth++)
            ? Cell{Cell::Kind::null}
            : Cell{Cell::Kind::value, rest_.take(column.size + rest_.little(column.length_bytes))};
  }
}

std::string_view spell_cell(const WireColumn& column, const ColumnType& type,
                            std::string_view bytes, std::string& scratch) {
  scratch.clear();
  switch (column.type) {
    case WireType::json: append_binary_json(scratch, bytes); return scratch;
    case WireType::compressed_blob:
    case WireType::compressed_varchar:
      if (bytes.empty() || bytes[0] == '\0') return bytes.substr(bytes.empty() ? 0 : 1);
      return scratch = inflate_value(bytes);
    case WireType::string:
      if (type.kind == Kind::text) return bytes;
      // The log leaves out the zeros at the end.
      scratch.assign(bytes).resize(static_cast<std::size_t>(type.size), '\0');
      return type.kind == Kind::uuid ? scratch = spell_uuid(scratch) : scratch;
    default: break;
  }
  if (column.length_bytes > 0) return bytes;
  append_scalar(scratch, column, type, ByteReader(bytes));
  return scratch;
}

}  // namespace culvert::mysql_source::binlog
