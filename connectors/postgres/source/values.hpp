#pragma once

// From PostgreSQL's text to JSON, for COPY and for the log alike. Pure.

#include <cstdint>
#include <string>
#include <string_view>

#include "connectors/postgres/charset.hpp"

namespace culvert::postgres_source {

enum class SettingScope { transaction, session };

/// The statements that make the server write the text that this file reads.
std::string output_settings(SettingScope scope);

struct Encoding {
  enum class Kind : std::uint8_t {
    text,
    boolean,
    number,
    money,
    timestamp,
    timestamp_tz,
    time_tz,
    bytea,
    json,
  };

  Kind kind = Kind::text;
  char array_delimiter = '\0';                 ///< Set for an array, whose elements are of `kind`.
  int money_digits = 2;                        ///< The decimals that the database's currency has.
  const postgres::Charset* charset = nullptr;  ///< Set if the text is not UTF-8.
};

/// Holds buffers, so that encoding a value allocates nothing.
class ValueEncoder {
 public:
  void append(std::string& out, const Encoding& encoding, std::string_view text);

  /// A record's member, after its extract::member_prefix().
  void append_member(std::string& out, std::string_view prefix, const Encoding& encoding,
                     std::string_view text) {
    append(out += prefix, encoding, text);
  }
  /// A JSON column's NULL is left out, because null is one of its values.
  static void append_null_member(std::string& out, std::string_view prefix,
                                 const Encoding& encoding) {
    if (encoding.kind == Encoding::Kind::json && encoding.array_delimiter == '\0') return;
    out.append(prefix).append("null");
  }

 private:
  void append_scalar(std::string& out, const Encoding& encoding, std::string_view text);
  void append_bytea(std::string& out, std::string_view text);
  void append_array(std::string& out, const Encoding& encoding, std::string_view text);
  std::string_view take_quoted_element(std::string_view& text);

  std::string converted_;
  std::string bytes_;
  std::string element_;
};

}  // namespace culvert::postgres_source
