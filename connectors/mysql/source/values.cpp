#include "connectors/mysql/source/values.hpp"

#include <arpa/inet.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "protocol/json_document.hpp"
#include "protocol/json_string.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::mysql_source {
namespace {

using Kind = ColumnType::Kind;

/// ZEROFILL pads a number with zeros, which JSON forbids.
void append_digits(std::string& out, std::string_view text) {
  while (text.size() > 1 && text[0] == '0' && is_digit(text[1])) text.remove_prefix(1);
  out += text;
}

/// With the fewest digits that give the same value.
template <typename Float>
void append_float(std::string& out, std::string_view text) {
  double value = NAN;
  std::from_chars(text.begin(), text.end(), value);
  if (!(std::fabs(value) <= std::numeric_limits<Float>::max()))
    return append_json_string(out, text);
  std::array<char, 32> digits{};
  out.append(digits.data(),
             std::to_chars(digits.begin(), digits.end(), static_cast<Float>(value)).ptr);
}

void append_time(std::string& out, Kind kind, std::string_view text) {
  if (text.find('.') != std::string_view::npos) {
    text = text.substr(0, text.find_last_not_of('0') + 1);
    if (text.ends_with('.')) text.remove_suffix(1);
  }
  constexpr std::size_t date_size = 10;
  const std::size_t start = (out += '"').size();
  out += text;
  if (kind != Kind::time && text.size() > date_size) out[start + date_size] = 'T';
  if (kind == Kind::timestamp && !is_zero_date(text)) out += "+00:00";
  out += '"';
}

void append_address(std::string& out, std::string_view bytes) {
  std::array<char, sizeof(in6_addr)> address{};
  bytes.copy(address.data(), address.size());
  std::array<char, INET6_ADDRSTRLEN> text{};
  inet_ntop(bytes.size() == sizeof(in_addr) ? AF_INET : AF_INET6, address.data(), text.data(),
            text.size());
  append_json_string(out, text.data());
}

}  // namespace

void append_value(std::string& out, const ColumnType& type, std::string_view text) {
  switch (type.kind) {
    case Kind::bit:
      if (type.size != 1) return append_digits(out, text);
      out += text == "0" ? "false" : "true";
      return;
    case Kind::integer:
    case Kind::year:
    case Kind::decimal: return append_digits(out, text);
    case Kind::single: return append_float<float>(out, text);
    case Kind::double_: return append_float<double>(out, text);
    case Kind::date:
    case Kind::datetime:
    case Kind::timestamp:
    case Kind::time: return append_time(out, type.kind, text);
    case Kind::bytes:
    case Kind::geometry:
      append_base64(out += '"', text);
      out += '"';
      return;
    // MariaDB keeps JSON as it was written, and its check can be switched off.
    case Kind::json: return append_document(out, text);
    case Kind::address: return append_address(out, text);
    default: return append_json_string(out, text);
  }
}

}  // namespace culvert::mysql_source
