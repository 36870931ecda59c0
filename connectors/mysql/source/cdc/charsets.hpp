// The log has texts in their columns' own character sets. The server is asked what each character
// is, so that it reads exactly as in a query, in any set that the server has.

#pragma once

#include <map>
#include <unordered_map>

#include "connectors/mysql/connection.hpp"

namespace culvert::mysql_source::cdc {

class Charset {
 public:
  Charset(mysql::Connection& connection, std::string name);

  void append_utf8(std::string& out, std::string_view text);

 private:
  /// For each of the texts, its UTF-8 if it is one character, and otherwise nothing.
  std::vector<std::string> ask(const std::vector<std::string>& texts);
  /// Appends the character that starts `text`, and returns its size.
  std::size_t append_long_character(std::string& out, std::string_view text);

  mysql::Connection& connection_;
  std::string name_;
  std::vector<std::string> by_byte_;
  std::unordered_map<std::string, std::string> longer_;
};

class Charsets {
 public:
  explicit Charsets(mysql::Connection& connection) : connection_(connection) {}

  /// Null if its texts need no conversion.
  Charset* find(const std::string& name);
  Charset* of_collation(std::uint64_t id);

 private:
  mysql::Connection& connection_;
  std::map<std::string, Charset> charsets_;
  std::map<std::uint64_t, Charset*> collations_;
};

}  // namespace culvert::mysql_source::cdc
