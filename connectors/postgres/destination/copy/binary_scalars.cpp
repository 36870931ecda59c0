#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <bit>
#include <map>
#include <string>

#include "connectors/postgres/destination/copy/binary_value.hpp"
#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::postgres::binary {
namespace {

/// PostgreSQL counts from 2000-01-01.
constexpr std::int64_t epoch_days = 10'957;

void encode_text(ByteBuffer& out, Literal& text) { out.append(text.rest()); }

void encode_versioned_text(ByteBuffer& out, Literal& text) {
  out.append('\1');
  out.append(text.rest());
}

/// As text, a longer one is cut; in binary it is refused.
void encode_name(ByteBuffer& out, Literal& text) {
  const std::string_view name = text.rest();
  require(name.size() < 64);
  out.append(name);
}

/// In binary, the server would believe a declaration's encoding.
void encode_xml(ByteBuffer& out, Literal& text) {
  require(!text.skip("<?xml"));
  out.append(text.rest());
}

void encode_char(ByteBuffer& out, Literal& text) {
  const std::string_view spelling = text.rest();
  if (spelling.size() <= 1) return out.append(spelling.empty() ? '\0' : spelling[0]);
  Literal escape(spelling);
  escape.expect("\\");
  put(out, escape.number<std::uint8_t>(8));
  require(escape.ended() && spelling.size() == 4);
}

void encode_bytea(ByteBuffer& out, Literal& text) { out.append(decode_base64(text.rest())); }

void encode_boolean(ByteBuffer& out, Literal& text) {
  const bool value = text.skip("true");
  if (!value) text.expect("false");
  out.append(value ? '\1' : '\0');
}

template <typename Integer>
void encode_integer(ByteBuffer& out, Literal& text) {
  // As text, some types take a leading zero for octal.
  const bool is_padded = text.at('0');
  const auto value = text.number<Integer>();
  require(!is_padded || value == 0);
  put(out, value);
}

void encode_real(ByteBuffer& out, Literal& text) {
  put(out, std::bit_cast<std::uint32_t>(text.number<float>()));
}

void encode_double(ByteBuffer& out, Literal& text) {
  put(out, std::bit_cast<std::uint64_t>(text.number<double>()));
}

void encode_numeric(ByteBuffer& out, Literal& text) {
  const std::string_view number = text.rest();
  require((is_json_number(number) && split_number(number).in_range()) || number == "NaN" ||
          number == "Infinity" || number == "-Infinity");
  put_numeric(out, number);
}

/// "-12.5" is -1250 for two decimals.
std::int64_t scaled(std::string_view text, std::size_t decimals) {
  const std::size_t point = std::min(text.find('.'), text.size());
  const std::string_view fraction = text.substr(std::min(point + 1, text.size()));
  require(point > 0 && is_digit(text[point - 1]) && fraction.size() <= decimals);
  std::string digits = std::string(text.substr(0, point)).append(fraction);
  const auto value = parse_integer(digits.append(decimals - fraction.size(), '0'));
  require(value.has_value());
  return *value;
}

void encode_money(ByteBuffer& out, Literal& text) { put(out, scaled(text.rest(), 2)); }

/// With just these parts, and to the microsecond.
Temporal read_temporal(Literal& text, bool date, bool time, bool zone) {
  const std::optional<Temporal> value = parse_temporal(text.rest());
  require(value && value->days.has_value() == date && value->nanos.has_value() == time &&
          value->offset_seconds.has_value() == zone && value->nanos.value_or(0) % 1000 == 0);
  return *value;
}

Moment read_moment(Literal& text, bool time, bool zone) {
  if (text.skip("infinity")) return {Moment::after_all};
  if (text.skip("-infinity")) return {Moment::before_all};
  const Temporal value = read_temporal(text, true, time, zone).in_utc();
  // A little more than the server takes, and less than would overflow.
  require(*value.days > -3'000'000 && *value.days < (time ? 106'762'940 : 2'145'042'906));
  return {static_cast<std::int32_t>(*value.days), *value.nanos / 1000};
}

void encode_date(ByteBuffer& out, Literal& text) { put_date(out, read_moment(text, false, false)); }

template <bool zone>
void encode_timestamp(ByteBuffer& out, Literal& text) {
  put_timestamp(out, read_moment(text, true, zone));
}

template <bool zone>
void encode_time(ByteBuffer& out, Literal& text) {
  const Temporal value = read_temporal(text, false, true, zone);
  put(out, *value.nanos / 1000);
  if (zone) put<std::int32_t>(out, -*value.offset_seconds);
}

/// "-1 years +2 mons 3 days -04:05:06.5", in which any part may be missing.
void encode_interval(ByteBuffer& out, Literal& text) {
  std::array<std::int64_t, 3> counts{};
  const std::array<std::string_view, 3> units{" year", " mon", " day"};
  std::size_t unit = 0;
  __int128 micros = 0;
  do {
    const int sign = text.skip("-") ? -1 : 1;
    if (sign > 0) text.skip("+");
    const std::int64_t count = text.number<std::uint32_t>();
    if (text.skip(":")) {
      const std::int64_t minutes = text.number<std::uint8_t>();
      text.expect(":");
      const std::int64_t rest = scaled(text.rest(), 6);
      require(minutes < 60 && rest >= 0 && rest < 60'000'000);
      micros = sign * (static_cast<__int128>(count * 60 + minutes) * 60'000'000 + rest);
      break;
    }
    while (unit < units.size() && !text.skip(units[unit])) ++unit;
    require(unit < units.size());
    counts[unit++] = sign * count;
    text.skip("s");
  } while (text.skip(" "));
  const std::int64_t months = counts[0] * 12 + counts[1];
  require(micros > INT64_MIN && micros <= INT64_MAX && std::in_range<std::int32_t>(months) &&
          std::in_range<std::int32_t>(counts[2]));
  put(out, static_cast<std::int64_t>(micros));
  put(out, static_cast<std::int32_t>(counts[2]));
  put(out, static_cast<std::int32_t>(months));
}

/// The text that comes next, which must be as `pattern`, where each "0" stands for a hex digit.
std::string_view hex_like(Literal& text, std::string_view pattern) {
  const std::string_view found = text.take(pattern.size());
  require(std::ranges::equal(found, pattern, [](char c, char wanted) {
    return wanted == '0' ? is_digit(c) || (c >= 'a' && c <= 'f') : c == wanted;
  }));
  return found;
}

void encode_uuid(ByteBuffer& out, Literal& text) {
  put_uuid(out, hex_like(text, "00000000-0000-0000-0000-000000000000"));
}

template <int size>
void encode_mac_address(ByteBuffer& out, Literal& text) {
  for (int i = 0; i < size; ++i) {
    if (i > 0) text.expect(":");
    put(out, Literal(hex_like(text, "00")).number<std::uint8_t>(16));
  }
}

template <bool network>
void encode_address(ByteBuffer& out, Literal& text) {
  const std::string address(text.until("/"));
  const bool version_6 = address.find(':') != std::string::npos;
  const std::uint8_t size = version_6 ? 16 : 4;
  // Without its size, a network's would follow from its address.
  require(!network || text.at('/'));
  put<std::uint8_t>(out, version_6 ? 3 : 2);
  put<std::uint8_t>(out, text.skip("/") ? text.number<std::uint8_t>() : 8 * size);
  put<std::uint8_t>(out, network ? 1 : 0);
  put(out, size);
  require(inet_pton(version_6 ? AF_INET6 : AF_INET, address.c_str(), out.extend(size)) == 1);
}

void encode_bits(ByteBuffer& out, Literal& text) {
  const std::string_view bits = text.rest();
  require(bits.find_first_not_of("01") == std::string_view::npos);
  put(out, static_cast<std::int32_t>(bits.size()));
  for (std::size_t at = 0; at < bits.size(); at += 8) {
    const std::string_view byte = bits.substr(at, 8);
    put(out, static_cast<std::uint8_t>(Literal(byte).number<unsigned>(2) << (8 - byte.size())));
  }
}

/// Each "#" of the pattern stands for a double.
void put_shape(ByteBuffer& out, Literal& text, std::string_view pattern) {
  for (const char& c : pattern) c == '#' ? encode_double(out, text) : text.expect({&c, 1});
}

void put_points(ByteBuffer& out, Literal& text, bool closed) {
  text.expect(closed ? "(" : "[");
  put_counted(out, [&] {
    int count = 0;
    for (; count == 0 || text.skip(","); ++count) put_shape(out, text, "(#,#)");
    return count;
  });
  text.expect(closed ? ")" : "]");
}

void encode_path(ByteBuffer& out, Literal& text) {
  out.append(text.at('(') ? '\1' : '\0');
  put_points(out, text, text.at('('));
}

void encode_row_place(ByteBuffer& out, Literal& text) {
  text.expect("(");
  encode_integer<std::uint32_t>(out, text);
  text.expect(",");
  encode_integer<std::uint16_t>(out, text);
  text.expect(")");
}

void encode_log_position(ByteBuffer& out, Literal& text) {
  put(out, text.number<std::uint32_t>(16));
  text.expect("/");
  put(out, text.number<std::uint32_t>(16));
}

/// "10:20:10,14"
void encode_snapshot(ByteBuffer& out, Literal& text) {
  put_counted(out, [&] {
    for (int bound = 0; bound < 2; ++bound) {
      encode_integer<std::uint64_t>(out, text);
      text.expect(":");
    }
    int count = 0;
    for (; count == 0 ? !text.ended() : text.skip(","); ++count) {
      encode_integer<std::uint64_t>(out, text);
    }
    return count;
  });
}

template <Encoder bound>
void encode_range(ByteBuffer& out, Literal& text) {
  put_range(out, text, bound);
}

template <Encoder bound>
void encode_multirange(ByteBuffer& out, Literal& text) {
  put_multirange(out, text, bound);
}

}  // namespace

const Type* find_type(std::string_view name) {
  using Out = ByteBuffer&;
  using In = Literal&;
  static const std::map<std::string_view, Type> types{
      {"boolean", {16, encode_boolean}},
      {"bytea", {17, encode_bytea}},
      {R"("char")", {18, encode_char}},
      {"name", {19, encode_name}},
      {"bigint", {20, encode_integer<std::int64_t>}},
      {"smallint", {21, encode_integer<std::int16_t>}},
      {"int2vector", {22, [](Out out, In text) { put_vector(out, text, *find_type("smallint")); }}},
      {"integer", {23, encode_integer<std::int32_t>}},
      {"text", {25, encode_text}},
      {"oid", {26, encode_integer<std::uint32_t>}},
      {"tid", {27, encode_row_place}},
      {"xid", {28, encode_integer<std::uint32_t>}},
      {"cid", {29, encode_integer<std::uint32_t>}},
      {"oidvector", {30, [](Out out, In text) { put_vector(out, text, *find_type("oid")); }}},
      {"json", {114, encode_text}},
      {"xml", {142, encode_xml}},
      {"point", {600, [](Out out, In text) { put_shape(out, text, "(#,#)"); }}},
      {"lseg", {601, [](Out out, In text) { put_shape(out, text, "[(#,#),(#,#)]"); }}},
      {"path", {602, encode_path}},
      {"box", {603, [](Out out, In text) { put_shape(out, text, "(#,#),(#,#)"); }}},
      {"polygon", {604, [](Out out, In text) { put_points(out, text, true); }}},
      {"line", {628, [](Out out, In text) { put_shape(out, text, "{#,#,#}"); }}},
      {"cidr", {650, encode_address<true>}},
      {"real", {700, encode_real}},
      {"double precision", {701, encode_double}},
      {"circle", {718, [](Out out, In text) { put_shape(out, text, "<(#,#),#>"); }}},
      {"macaddr8", {774, encode_mac_address<8>}},
      {"money", {790, encode_money}},
      {"macaddr", {829, encode_mac_address<6>}},
      {"inet", {869, encode_address<false>}},
      {"bpchar", {1042, encode_text}},
      {"character", {1042, encode_text}},
      {"character varying", {1043, encode_text}},
      {"date", {1082, encode_date}},
      {"time without time zone", {1083, encode_time<false>}},
      {"timestamp without time zone", {1114, encode_timestamp<false>}},
      {"timestamp with time zone", {1184, encode_timestamp<true>}},
      {"interval", {1186, encode_interval}},
      {"time with time zone", {1266, encode_time<true>}},
      {"bit", {1560, encode_bits}},
      {R"("bit")", {1560, encode_bits}},
      {"bit varying", {1562, encode_bits}},
      {"numeric", {1700, encode_numeric}},
      {"refcursor", {1790, encode_text}},
      {"uuid", {2950, encode_uuid}},
      {"txid_snapshot", {2970, encode_snapshot}},
      {"pg_lsn", {3220, encode_log_position}},
      {"tsvector", {3614, encode_tsvector}},
      {"tsquery", {3615, encode_tsquery}},
      {"jsonb", {3802, encode_versioned_text}},
      {"int4range", {3904, encode_range<encode_integer<std::int32_t>>}},
      {"numrange", {3906, encode_range<encode_numeric>}},
      {"tsrange", {3908, encode_range<encode_timestamp<false>>}},
      {"tstzrange", {3910, encode_range<encode_timestamp<true>>}},
      {"daterange", {3912, encode_range<encode_date>}},
      {"int8range", {3926, encode_range<encode_integer<std::int64_t>>}},
      {"jsonpath", {4072, encode_versioned_text}},
      {"int4multirange", {4451, encode_multirange<encode_integer<std::int32_t>>}},
      {"nummultirange", {4532, encode_multirange<encode_numeric>}},
      {"tsmultirange", {4533, encode_multirange<encode_timestamp<false>>}},
      {"tstzmultirange", {4534, encode_multirange<encode_timestamp<true>>}},
      {"datemultirange", {4535, encode_multirange<encode_date>}},
      {"int8multirange", {4536, encode_multirange<encode_integer<std::int64_t>>}},
      {"pg_snapshot", {5038, encode_snapshot}},
      {"xid8", {5069, encode_integer<std::uint64_t>}},
  };
  // As in "interval day to second".
  const bool is_interval = name.starts_with("interval ") && !name.ends_with("[]");
  const auto found = types.find(is_interval ? "interval" : name);
  return found == types.end() ? nullptr : &found->second;
}

void put_date(ByteBuffer& out, const Moment& moment) {
  put(out, static_cast<std::int32_t>(moment.days - (moment.is_infinite() ? 0 : epoch_days)));
}

void put_timestamp(ByteBuffer& out, const Moment& moment) {
  if (moment.is_infinite()) return put<std::int64_t>(out, moment.days > 0 ? INT64_MAX : INT64_MIN);
  put(out, (moment.days - epoch_days) * Moment::micros_per_day + moment.micros);
}

/// Four 16-bit fields (count, weight of the first digit, sign, scale), then digits to base 10,000.
void put_numeric(ByteBuffer& out, std::string_view text) {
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

void put_uuid(ByteBuffer& out, std::string_view text) {
  using bytes::Block;
  std::array<char, 32> digits;
  char* next = digits.data();
#pragma GCC unroll 5
  for (const auto& [start, size] : {std::pair(0, 8), {9, 4}, {14, 4}, {19, 4}, {24, 12}}) {
    std::memcpy(std::exchange(next, next + size), &text[start], size);
  }
  const auto values = [](Block c) { return (c & 0xF) + ((c > '9') & 9); };
  const Block left = values(bytes::load<Block>(digits.data()));
  const Block right = values(bytes::load<Block>(&digits[16]));
  const Block high = __builtin_shufflevector(left, right, 0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22,
                                             24, 26, 28, 30);
  const Block low = __builtin_shufflevector(left, right, 1, 3, 5, 7, 9, 11, 13, 15, 17, 19, 21, 23,
                                            25, 27, 29, 31);
  bytes::store(out.extend(sizeof(Block)), high << 4 | low);
}

}  // namespace culvert::postgres::binary
