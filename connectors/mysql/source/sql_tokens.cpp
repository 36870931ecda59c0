#include "connectors/mysql/source/sql_tokens.hpp"

#include <algorithm>
#include <utility>

#include "protocol/text.hpp"

namespace culvert::mysql_source {
namespace {

bool is_word_character(char c) {
  const char letter = static_cast<char>(c | 0x20);
  return (letter >= 'a' && letter <= 'z') || is_digit(c) || c == '_' || c == '$' || (c & 0x80) != 0;
}

std::string_view take_while(std::string_view& sql, bool (*test)(char)) {
  const std::string_view taken(sql.begin(), std::ranges::find_if_not(sql, test));
  sql.remove_prefix(taken.size());
  return taken;
}

void skip_through(std::string_view& sql, std::string_view end) {
  const std::size_t at = sql.find(end);
  sql.remove_prefix(at == std::string_view::npos ? sql.size() : at + end.size());
}

char unescape(char c) {
  using namespace std::string_view_literals;
  const std::size_t index = "0bnrtZ"sv.find(c);
  return index == std::string_view::npos ? c : "\0\b\n\r\t\x1A"sv[index];
}

std::string take_quoted(std::string_view& sql, bool has_escapes) {
  const char quote = sql[0];
  std::string text;
  std::size_t at = 1;
  for (; at < sql.size(); ++at) {
    const bool has_next = at + 1 < sql.size();
    if (sql[at] == '\\' && has_escapes && has_next) {
      text += unescape(sql[++at]);
    } else if (sql[at] != quote) {
      text += sql[at];
    } else if (has_next && sql[at + 1] == quote) {
      text += sql[++at];
    } else {
      break;
    }
  }
  sql.remove_prefix(std::min(at + 1, sql.size()));
  return text;
}

/// Returns false unless a space or a comment comes next.
bool skip_blank(std::string_view& sql) {
  const auto is_space = [](char c) { return c >= '\0' && c <= ' '; };
  if (sql.starts_with("/*!") || sql.starts_with("/*M!")) {
    skip_through(sql, "!");
    take_while(sql, is_digit);
  } else if (sql.starts_with("/*") || sql.starts_with("*/")) {
    skip_through(sql, "*/");
  } else if (sql[0] == '#' || (sql.starts_with("--") && sql.size() > 2 && is_space(sql[2]))) {
    skip_through(sql, "\n");
  } else {
    return !take_while(sql, is_space).empty();
  }
  return true;
}

}  // namespace

bool Token::is(std::string_view keyword) const {
  return (kind == Kind::word || kind == Kind::symbol) && text.size() == keyword.size() &&
         ascii_lower(text) == keyword;
}

std::vector<Token> tokenize(std::string_view sql, Quoting quoting) {
  using Kind = Token::Kind;
  std::vector<Token> tokens;
  while (!sql.empty()) {
    if (skip_blank(sql)) continue;
    if (sql[0] == '`' || (sql[0] == '"' && quoting.ansi_quotes)) {
      tokens.push_back({Kind::quoted_name, take_quoted(sql, false)});
    } else if (sql[0] == '\'' || sql[0] == '"') {
      tokens.push_back({Kind::string, take_quoted(sql, quoting.backslash_escapes)});
    } else if (is_word_character(sql[0])) {
      tokens.push_back({Kind::word, std::string(take_while(sql, is_word_character))});
    } else {
      tokens.push_back({Kind::symbol, {sql[0]}});
      sql.remove_prefix(1);
    }
  }
  return tokens;
}

std::string Tokens::take() {
  if (rest_.empty()) return "";
  return std::exchange(rest_, rest_.subspan(1))[0].text;
}

bool Tokens::accept(std::initializer_list<std::string_view> phrase) {
  if (rest_.size() < phrase.size() ||
      !std::ranges::equal(rest_.first(phrase.size()), phrase, &Token::is))
    return false;
  rest_ = rest_.subspan(phrase.size());
  return true;
}

bool Tokens::accept_any(std::initializer_list<std::string_view> keywords) {
  return std::ranges::any_of(keywords, [&](std::string_view keyword) { return accept({keyword}); });
}

bool Tokens::skip_past(std::initializer_list<std::string_view> phrase) {
  for (Tokens ahead = *this; !ahead.empty(); ahead.skip()) {
    if (!ahead.accept(phrase)) continue;
    *this = ahead;
    return true;
  }
  return false;
}

void Tokens::skip() {
  std::ptrdiff_t depth = 0;
  do {
    depth += rest_[0].is("(") ? 1 : rest_[0].is(")") ? -1 : 0;
    rest_ = rest_.subspan(1);
  } while (depth > 0 && !rest_.empty());
}

StreamId Tokens::take_table(const std::string& default_database) {
  std::string first = take();
  if (!accept({"."})) return {std::move(first), default_database};
  return {take(), std::move(first)};
}

Tokens Tokens::take_item() {
  const std::span<const Token> start = rest_;
  if (skip_past({","})) return Tokens(start.first(start.size() - rest_.size() - 1));
  rest_ = {};
  return Tokens(start);
}

Tokens Tokens::take_enclosed() {
  const std::span<const Token> start = rest_;
  if (start.size() < 2 || !start[0].is("(")) return Tokens({});
  skip();
  return Tokens(start.subspan(1, start.size() - rest_.size() - 2));
}

}  // namespace culvert::mysql_source
