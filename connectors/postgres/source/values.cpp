#include "connectors/postgres/source/values.hpp"

#include <algorithm>
#include <array>
#include <iterator>

#include <fmt/core.h>

#include "protocol/json_string.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::postgres_source {
namespace {

using Kind = Encoding::Kind;

void append_number(std::string& out, std::string_view text) {
  if (!text.empty() && is_digit(text.back())) {
    out += text;
  } else {
    append_json_string(out, text);  // NaN or an infinity.
  }
}

/// From "-$1,234.50". The server stores a count of the smallest unit, and under our lc_monetary it
/// writes every such count as cents.
void append_money(std::string& out, std::string_view text, int decimals) {
  const auto fraction_size = static_cast<std::size_t>(decimals);
  std::string digits(fraction_size + 1, '0');
  std::ranges::copy_if(text, std::back_inserter(digits), is_digit);
  const std::size_t point = digits.size() - fraction_size;
  const std::size_t start = std::min(digits.find_first_not_of('0'), point - 1);
  if (text.starts_with('-')) out += '-';
  out.append(digits, start, point - start);
  if (decimals > 0) out.append(1, '.').append(digits, point);
}

/// From "2024-01-31 09:30:00.25+00 BC", in which only the first two parts are always there.
void append_timestamp(std::string& out, std::string_view text, bool with_zone) {
  const std::size_t space = text.find(' ', std::string_view("2024-01-31").size());
  if (space == std::string_view::npos) return append_json_string(out, text);  // An infinity.
  const bool before_christ = text.ends_with(" BC") && space + 3 < text.size();
  if (before_christ) text.remove_suffix(3);
  const std::size_t start = (out += '"').size();
  (out += text)[start + space] = 'T';
  if (with_zone) out += ":00";
  if (before_christ) out += " BC";
  out += '"';
}

void append_time_with_zone(std::string& out, std::string_view text) {
  const std::optional<Temporal> time = parse_temporal(text);
  if (!time) return append_json_string(out, text);
  append_temporal(out += '"', *time);
  out += '"';
}

/// In valid JSON a line break can only be white space, and a record must be one line.
void append_embedded_json(std::string& out, std::string_view text) {
  const auto start = std::ssize(out);
  out += text;
  std::replace_if(
      out.begin() + start, out.end(), [](char c) { return c == '\n' || c == '\r'; }, ' ');
}

int hex_value(char digit) { return is_digit(digit) ? digit - '0' : (digit - 'a' + 10) & 0xF; }

}  // namespace

std::string output_settings(SettingScope scope) {
  const bool local = scope == SettingScope::transaction;
  // An SQL_ASCII database may hold bytes that are not UTF-8. They pass unchecked, and the
  // destination records them.
  return fmt::format(R"(
      SET {0} timezone = 'UTC'; SET {0} datestyle = 'ISO'; SET {0} intervalstyle = 'postgres';
      SET {0} extra_float_digits = 3; SET {0} bytea_output = 'hex'; SET {0} lc_monetary = 'C';
      SELECT set_config('client_encoding', 'SQL_ASCII', {1})
      WHERE current_setting('server_encoding') = 'SQL_ASCII';)",
                     local ? "LOCAL" : "SESSION", local);
}

void ValueEncoder::append(std::string& out, const Encoding& encoding, std::string_view text) {
  if (encoding.charset != nullptr) text = converted_ = encoding.charset->to_utf8(text);
  if (encoding.array_delimiter == '\0') {
    append_scalar(out, encoding, text);
  } else if (encoding.kind == Kind::json || !text.starts_with('{')) {
    // A JSON array could not tell nested JSON from a dimension, nor give "[0:1]=" lower bounds.
    append_json_string(out, text);
  } else {
    append_array(out, encoding, text);
  }
}

void ValueEncoder::append_scalar(std::string& out, const Encoding& encoding,
                                 std::string_view text) {
  switch (encoding.kind) {
    case Kind::text: return append_json_string(out, text);
    case Kind::boolean: out += text == "t" ? "true" : "false"; return;
    case Kind::number: return append_number(out, text);
    case Kind::money: return append_money(out, text, encoding.money_digits);
    case Kind::timestamp: return append_timestamp(out, text, false);
    case Kind::timestamp_tz: return append_timestamp(out, text, true);
    case Kind::time_tz: return append_time_with_zone(out, text);
    case Kind::bytea: return append_bytea(out, text);
    case Kind::json: return append_embedded_json(out, text);
  }
}

/// From "\x00ff".
void ValueEncoder::append_bytea(std::string& out, std::string_view text) {
  bytes_.clear();
  for (std::size_t i = 2; i + 1 < text.size(); i += 2) {
    bytes_ += static_cast<char>(hex_value(text[i]) << 4 | hex_value(text[i + 1]));
  }
  append_base64(out += '"', bytes_);
  out += '"';
}

/// From {{1,NULL},{"a \"b\"",4}}.
void ValueEncoder::append_array(std::string& out, const Encoding& encoding, std::string_view text) {
  const std::array element_ends{encoding.array_delimiter, '}'};
  while (!text.empty()) {
    const char first = text[0];
    if (first == '{' || first == '}' || first == encoding.array_delimiter) {
      out += first == '{' ? '[' : first == '}' ? ']' : ',';
      text.remove_prefix(1);
    } else if (first == '"') {
      append_scalar(out, encoding, take_quoted_element(text));
    } else {
      const std::string_view element =
          text.substr(0, text.find_first_of(element_ends.data(), 0, element_ends.size()));
      text.remove_prefix(element.size());
      if (element == "NULL") {
        out += "null";
      } else {
        append_scalar(out, encoding, element);
      }
    }
  }
}

std::string_view ValueEncoder::take_quoted_element(std::string_view& text) {
  element_.clear();
  std::size_t next = 1;
  for (; next < text.size() && text[next] != '"'; ++next) {
    if (text[next] == '\\' && next + 1 < text.size()) ++next;
    element_ += text[next];
  }
  text.remove_prefix(std::min(next + 1, text.size()));
  return element_;
}

}  // namespace culvert::postgres_source
