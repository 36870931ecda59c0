#pragma once

// Reads record data in place, without a DOM and without allocating.
//
// This is not a library's parser because a record must load even where JSON libraries refuse it:
// numbers of any size, bare NaN and Infinity, lone surrogates and bytes that are not UTF-8. It
// also gives each value's exact bytes, which are forwarded and stored as they came.

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/error.hpp"
#include "protocol/json.hpp"

namespace culvert {

/// One checked JSON value within a longer text.
struct JsonSlice {
  std::string_view text = "null";  ///< As written, quotes and brackets included.
  JsonKind kind = JsonKind::null;
  bool escaped = false;  ///< A string with a backslash.
  /// Holds, at any depth, what a database's JSON cannot: U+0000, a lone surrogate, invalid UTF-8,
  /// NaN, an infinity or a number beyond max_integer_digits or max_fraction_digits.
  bool irregular = false;

  /// A string's value, or any other value's text. May point into `scratch`.
  std::string_view value(std::string& scratch) const {
    if (kind != JsonKind::string) return text;
    return escaped ? unescape(scratch) : std::string_view(text.data() + 1, text.size() - 2);
  }

 private:
  std::string_view unescape(std::string& scratch) const;
};

struct JsonMember {
  JsonSlice key;
  JsonSlice value;
};

/// A cursor over JSON text. Every method throws a protocol Error at a syntax fault; its message
/// gives the offset and never quotes the text, which may hold excluded fields.
///
///     for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
///       const JsonSlice key = scanner.key();
///       const JsonSlice value = scanner.value();
///     }
class JsonScanner {
 public:
  explicit JsonScanner(std::string_view text)
      : begin_(text.data()), next_(begin_), end_(begin_ + text.size()) {}
  /// Carries on at `offset`, inside `depth` objects or arrays. What comes before is known to be
  /// valid.
  JsonScanner(std::string_view text, std::size_t offset, int depth)
      : begin_(text.data()), next_(begin_ + offset), end_(begin_ + text.size()), depth_(depth) {}

  /// Each returns whether a member or item follows.
  bool enter_object() { return enter('{', '}'); }
  bool next_member() { return advance('}'); }
  bool enter_array() { return enter('[', ']'); }
  bool next_item() { return advance(']'); }

  /// Reads a member's name and its colon.
  JsonSlice key();
  /// Reads one value, however deep.
  JsonSlice value();
  /// Both, in place: copying a slice that was just written stalls the CPU.
  void member(JsonMember& member);
  /// Requires that only white space remains.
  void finish();

  /// The next character that is not white space, or NUL at the end.
  char peek() {
    while (next_ != end_ && is_space(*next_)) ++next_;
    return next_ == end_ ? '\0' : *next_;
  }
  const char* position() const { return next_; }

 private:
  friend class ObjectReader;

  static bool is_space(char c) {
    return c <= ' ' && (c == ' ' || c == '\t' || c == '\r' || c == '\n');
  }

  bool enter(char open, char close);
  bool advance(char close) {
    const char found = peek();
    if (found != ',' && found != close) fail("expected a comma or a closing bracket");
    ++next_;
    if (found == close) --depth_;
    return found == ',';
  }

  // Each fills in a fresh slice.
  void scan_key(JsonSlice& slice);
  void scan_value(JsonSlice& slice);
  void scan_container(JsonSlice& slice);
  void scan_string(JsonSlice& slice);
  void scan_special_characters(JsonSlice& slice);
  void scan_escape(JsonSlice& slice);
  void scan_number(JsonSlice& slice);
  void scan_rare_value(JsonSlice& slice);
  bool consume(std::string_view word);
  [[noreturn]] void fail(std::string_view reason) const;

  const char* begin_;
  const char* next_;
  const char* end_;
  int depth_ = 0;
};

/// Reads one object after another. They mostly have the same names in the same order, so it
/// compares each name with the one before, which is quicker than scanning it.
class ObjectReader {
 public:
  /// Reads the object that comes next, and replaces `members` with its own.
  JsonSlice read(JsonScanner& scanner, std::vector<JsonMember>& members);
  /// Stays the same for as long as the objects' names and their order do. It is never 0.
  std::uint64_t shape() const { return shape_; }

 private:
  /// What leads up to a member's value: its name, the colon and any white space.
  struct Lead {
    std::string text;  ///< Padded, so that whole blocks of it can be compared.
    std::size_t size = 0;
    std::size_t key_offset = 0;
    JsonSlice key;  ///< Its text is of use only for its size.

    bool starts(const char* next, const char* end) const;
  };

  void learn_key(JsonScanner& scanner, std::size_t index, JsonSlice& key);

  std::vector<Lead> leads_;
  std::uint64_t shape_ = 1;
};

/// Checks that `text` is one JSON value.
JsonSlice scan_json(std::string_view text);

/// Appends `value` without white space and with nothing irregular left: bad characters become
/// U+FFFD, and bad numbers strings.
void append_repaired_json(std::string& out, const JsonSlice& value);

Error too_deep_error();

}  // namespace culvert
