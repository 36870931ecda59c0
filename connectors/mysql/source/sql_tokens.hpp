// Cuts the server's SQL into words, to read what its catalog and its log say. Pure.

#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/stream_id.hpp"

namespace culvert::mysql_source {

struct Token {
  enum class Kind { word, quoted_name, string, symbol };

  Kind kind = Kind::symbol;
  std::string text;  ///< Without quotes and escapes.

  bool is_name() const { return kind == Kind::word || kind == Kind::quoted_name; }
  /// Whether it is this symbol, or this keyword, which is given in lower case.
  bool is(std::string_view keyword) const;
};

/// The parts of a session's sql_mode that change how a statement is cut.
struct Quoting {
  bool ansi_quotes = false;
  bool backslash_escapes = true;
};

/// It leaves out comments, but not those that the server runs, such as /*!50100 ... */.
std::vector<Token> tokenize(std::string_view sql, Quoting quoting = {});

/// Some tokens, which are taken from the front. They must outlive it.
class Tokens {
 public:
  explicit Tokens(std::span<const Token> tokens) : rest_(tokens) {}

  bool empty() const { return rest_.empty(); }
  std::span<const Token> rest() const { return rest_; }
  /// The next one's text; empty at the end.
  std::string take();
  /// Takes the keywords if they come next, in this order.
  bool accept(std::initializer_list<std::string_view> phrase);
  /// Takes the next token if it is one of the keywords.
  bool accept_any(std::initializer_list<std::string_view> keywords);
  /// Takes everything up to the end of the phrase, if that comes outside parentheses.
  bool skip_past(std::initializer_list<std::string_view> phrase);
  bool has(std::initializer_list<std::string_view> phrase) const {
    return Tokens(rest_).skip_past(phrase);
  }

  /// NAME or DATABASE.NAME.
  StreamId take_table(const std::string& default_database);
  /// Takes everything up to the next comma outside parentheses, and that comma.
  Tokens take_item();
  /// Takes what the next parentheses hold. Empty unless one opens here.
  Tokens take_enclosed();

 private:
  /// Takes one token, or a pair of parentheses with all that they hold.
  void skip();

  std::span<const Token> rest_;
};

}  // namespace culvert::mysql_source
