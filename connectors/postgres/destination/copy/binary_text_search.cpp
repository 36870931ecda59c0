#include <array>
#include <string>
#include <vector>

#include "connectors/postgres/destination/copy/binary_value.hpp"

namespace culvert::postgres::binary {
namespace {

/// Within its quotes, a quote and a backslash are doubled.
std::string read_lexeme(Literal& text) {
  text.expect("'");
  std::string lexeme(text.until("'\\"));
  for (bool quote = false; (quote = text.skip("''")) || text.skip("\\\\");) {
    lexeme.append(1, quote ? '\'' : '\\').append(text.until("'\\"));
  }
  require(!lexeme.empty() && text.skip("'"));
  return lexeme;
}

/// A query is sent as a list of items: an operator, then its right operand, then its left one.
class Query {
 public:
  explicit Query(Literal& text) : text_(text) {}

  void write(ByteBuffer& out) {
    // An empty query is Unusual too: the server cannot receive one.
    read(0, 0);
    put(out, static_cast<std::int32_t>(items_.size()));
    for (auto item = items_.rbegin(); item != items_.rend(); ++item) out.append(*item);
  }

 private:
  enum Item : char { operand = 1, operation = 2 };
  enum Operator : char { negation = 1, both = 2, either = 3, phrase = 4 };
  static constexpr std::array by_rising_precedence{either, both, phrase};
  static constexpr int max_depth = 100;

  void read(std::size_t precedence, int depth) {
    require(depth < max_depth);
    if (precedence == by_rising_precedence.size()) return read_operand(depth);
    read(precedence + 1, depth);
    const Operator op = by_rising_precedence[precedence];
    while (text_.skip(op == either ? " | " : op == both ? " & " : " <")) {
      std::string item{operation, op};
      if (op == phrase) {
        const unsigned distance = text_.skip("-") ? 1 : text_.number<std::uint16_t>();
        require(distance <= 16384 && text_.skip("> "));
        item += {static_cast<char>(distance >> 8), static_cast<char>(distance)};
      }
      read(precedence + 1, depth);
      items_.push_back(std::move(item));
    }
  }

  void read_operand(int depth) {
    if (text_.skip("!")) {
      read(by_rising_precedence.size(), depth + 1);
      items_.push_back({operation, negation});
    } else if (text_.skip("( ")) {
      read(0, depth + 1);
      text_.expect(" )");
    } else {
      const std::string lexeme = read_lexeme(text_);
      const bool marked = text_.skip(":");
      const char is_prefix = marked && text_.skip("*") ? 1 : 0;
      int weights = 0;
      for (const char* weight : {"A", "B", "C", "D"}) {
        weights = weights << 1 | (marked && text_.skip(weight) ? 1 : 0);
      }
      items_.push_back(std::string{operand, static_cast<char>(weights), is_prefix} + lexeme + '\0');
    }
  }

  Literal& text_;
  std::vector<std::string> items_;  ///< In reverse.
};

/// "1A,5"
void put_positions(ByteBuffer& out, Literal& text) {
  constexpr unsigned max_position = (1U << 14) - 1;
  constexpr std::uint16_t max_count = 256;
  const std::size_t start = out.size();
  out.extend(2);
  std::uint16_t count = 0;
  for (unsigned last = 0; text.skip(count == 0 ? ":" : ","); ++count) {
    const auto position = text.number<unsigned>();
    require(position > std::exchange(last, position) && position <= max_position &&
            count < max_count);
    const unsigned weight = text.skip("A") ? 3 : text.skip("B") ? 2 : text.skip("C") ? 1 : 0;
    put(out, static_cast<std::uint16_t>(weight << 14 | position));
  }
  store_big_endian(out.data() + start, count);
}

}  // namespace

void encode_tsvector(ByteBuffer& out, Literal& text) {
  put_counted(out, [&] {
    int count = 0;
    for (std::string last; count == 0 ? !text.ended() : text.skip(" "); ++count) {
      // In binary, the server would not merge equal ones.
      std::string lexeme = read_lexeme(text);
      require(lexeme > last);
      last = std::move(lexeme);
      out.append({last.c_str(), last.size() + 1});
      put_positions(out, text);
    }
    return count;
  });
}

void encode_tsquery(ByteBuffer& out, Literal& text) { Query(text).write(out); }

}  // namespace culvert::postgres::binary
