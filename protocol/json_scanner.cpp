#include "protocol/json_scanner.hpp"

#include <algorithm>

#include "protocol/decimal.hpp"
#include "protocol/json_string.hpp"
#include "protocol/limits.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

/// Two blocks, which hold nearly every name.
constexpr std::size_t compared_bytes = 32;
/// More than any table has columns. It bounds the memory that an odd object can take.
constexpr std::size_t max_leads = 2048;

}  // namespace

std::string_view JsonSlice::unescape(std::string& scratch) const {
  scratch.clear();
  append_unescaped(scratch, text.substr(1, text.size() - 2));
  return scratch;
}

bool JsonScanner::enter(char open, char close) {
  if (peek() != open) fail(open == '{' ? "expected an object" : "expected an array");
  ++next_;
  if (peek() == close) {
    ++next_;
    return false;
  }
  if (++depth_ > max_json_depth) throw too_deep_error();
  return true;
}

[[gnu::always_inline]] inline void JsonScanner::scan_string(JsonSlice& slice) {
  slice.kind = JsonKind::string;
  next_ = find_special_character(next_ + 1, end_);
  if (next_ == end_ || *next_ != '"') scan_special_characters(slice);
  ++next_;
}

inline void JsonScanner::scan_key(JsonSlice& slice) {
  if (peek() != '"') fail("expected a name in double quotes");
  const char* const start = next_;
  scan_string(slice);
  slice.text = {start, next_};
  if (peek() != ':') fail("expected a colon");
  ++next_;
}

[[gnu::always_inline]] inline void JsonScanner::scan_value(JsonSlice& slice) {
  const char first = peek();
  const char* const start = next_;
  if (first == '"') {
    scan_string(slice);
  } else if (first >= '1' && first <= '9') {
    const char* const after =
        bytes::find(start, end_, [](auto c) { return (c < '0') | (c > '9'); });
    const bool goes_on = after != end_ && (*after == '.' || (*after | 0x20) == 'e');
    if (goes_on || after - start > max_integer_digits) {
      scan_number(slice);
    } else {
      slice.kind = JsonKind::number;
      next_ = after;
    }
  } else {
    scan_rare_value(slice);
  }
  slice.text = {start, next_};
}

void JsonScanner::scan_rare_value(JsonSlice& slice) {
  const char first = peek();
  if (first == '{' || first == '[') {
    scan_container(slice);
  } else if (first == 't' || first == 'f') {
    if (!consume("true") && !consume("false")) fail("expected a value");
    slice.kind = JsonKind::boolean;
  } else if (first != 'n' || !consume("null")) {
    scan_number(slice);
  }
}

JsonSlice JsonScanner::key() {
  JsonSlice slice;
  scan_key(slice);
  return slice;
}

JsonSlice JsonScanner::value() {
  JsonSlice slice;
  scan_value(slice);
  return slice;
}

void JsonScanner::member(JsonMember& member) {
  member = {};
  scan_key(member.key);
  scan_value(member.value);
}

void JsonScanner::finish() {
  peek();
  if (next_ != end_) fail("text follows the value");
}

void JsonScanner::scan_container(JsonSlice& slice) {
  const bool is_array = *next_ == '[';
  const char close = is_array ? ']' : '}';
  slice.kind = is_array ? JsonKind::array : JsonKind::object;
  for (bool more = enter(*next_, close); more; more = advance(close)) {
    JsonMember inner;
    if (!is_array) scan_key(inner.key);
    scan_value(inner.value);
    slice.irregular = slice.irregular || inner.key.irregular || inner.value.irregular;
  }
}

/// From the first of them to the closing quote.
void JsonScanner::scan_special_characters(JsonSlice& slice) {
  for (;; next_ = find_special_character(next_, end_)) {
    if (next_ == end_) fail("a string is not closed");
    if (*next_ == '"') return;
    if (*next_ == '\\') {
      scan_escape(slice);
      continue;
    }
    const std::size_t size = utf8_character_size({next_, end_});
    if (size == 1) fail("a control character in a string must be escaped");
    slice.irregular |= size == 0;
    next_ += size == 0 ? 1 : size;
  }
}

void JsonScanner::scan_escape(JsonSlice& slice) {
  slice.escaped = true;
  const int unit = unicode_escape_value({next_, end_});
  if (unit < 0) {
    constexpr std::string_view allowed = "\"\\/bfnrt";
    if (end_ - next_ < 2 || allowed.find(next_[1]) == std::string_view::npos) fail("a bad escape");
    next_ += 2;
    return;
  }
  next_ += 6;
  if (is_high_surrogate(unit) && is_low_surrogate(unicode_escape_value({next_, end_}))) {
    next_ += 6;
  } else if (unit == 0 || is_high_surrogate(unit) || is_low_surrogate(unit)) {
    slice.irregular = true;
  }
}

void JsonScanner::scan_number(JsonSlice& slice) {
  slice.kind = JsonKind::number;
  const NumberParts number = split_number({next_, end_});
  if (number.size > 0) {
    next_ += number.size;
    slice.irregular = !number.in_range();
  } else if (consume("NaN") || consume("Infinity") || consume("-Infinity")) {
    slice.irregular = true;
  } else {
    fail("expected a value");
  }
}

inline bool JsonScanner::consume(std::string_view word) {
  if (!std::string_view(next_, end_).starts_with(word)) return false;
  next_ += word.size();
  return true;
}

void JsonScanner::fail(std::string_view reason) const {
  throw Error(ErrorKind::protocol, "invalid JSON at byte {}: {}", next_ - begin_ + 1,
              next_ == end_ ? "the text ends too early" : reason);
}

inline bool ObjectReader::Lead::starts(const char* next, const char* end) const {
  const std::string_view rest(next, end);
  if (size > compared_bytes || rest.size() < compared_bytes) {
    return rest.starts_with(std::string_view(text.data(), size));
  }
  const auto differences = [&](int at) {
    using bytes::Block, bytes::load;
    return std::uint64_t{bytes::mask_of(load<Block>(next + at) != load<Block>(&text[at]))} << at;
  };
  return ((differences(0) | differences(16)) & ((std::uint64_t{1} << size) - 1)) == 0;
}

JsonSlice ObjectReader::read(JsonScanner& scanner, std::vector<JsonMember>& members) {
  scanner.peek();
  const char* const start = scanner.next_;
  bool irregular = false;
  auto lead = leads_.begin();
  members.clear();
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    JsonMember& member = members.emplace_back();
    if (lead != leads_.end() && lead->starts(scanner.next_, scanner.end_)) {
      member.key = lead->key;
      member.key.text = {scanner.next_ + lead->key_offset, lead->key.text.size()};
      scanner.next_ += lead++->size;
    } else {
      learn_key(scanner, members.size() - 1, member.key);
      lead = leads_.begin() + std::min(std::ssize(members), std::ssize(leads_));
    }
    scanner.scan_value(member.value);
    irregular = irregular || member.key.irregular || member.value.irregular;
  }
  if (lead != leads_.end()) {
    leads_.erase(lead, leads_.end());
    ++shape_;
  }
  return {.text = {start, scanner.next_}, .kind = JsonKind::object, .irregular = irregular};
}

void ObjectReader::learn_key(JsonScanner& scanner, std::size_t index, JsonSlice& key) {
  ++shape_;
  const char* const start = scanner.next_;
  scanner.scan_key(key);
  scanner.peek();
  if (index >= max_leads) return;
  Lead& lead = index < leads_.size() ? leads_[index] : leads_.emplace_back();
  lead.size = lead.text.assign(start, scanner.next_).size();
  lead.text.resize(std::max(lead.size, compared_bytes));
  lead.key_offset = static_cast<std::size_t>(key.text.data() - start);
  lead.key = key;
}

JsonSlice scan_json(std::string_view text) {
  JsonScanner scanner(text);
  const JsonSlice slice = scanner.value();
  scanner.finish();
  return slice;
}

void append_repaired_json(std::string& out, const JsonSlice& value) {
  JsonScanner scanner(value.text);
  const char* separator = "";
  if (value.kind == JsonKind::object) {
    out += '{';
    for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
      out += std::exchange(separator, ",");
      append_repaired_json(out, scanner.key());
      out += ':';
      append_repaired_json(out, scanner.value());
    }
    out += '}';
  } else if (value.kind == JsonKind::array) {
    out += '[';
    for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
      out += std::exchange(separator, ",");
      append_repaired_json(out, scanner.value());
    }
    out += ']';
  } else if (value.irregular) {
    std::string scratch;
    std::string storable;
    append_storable_text(storable, value.value(scratch));
    append_json_string(out, storable);
  } else {
    out += value.text;
  }
}

Error too_deep_error() {
  return {ErrorKind::protocol,
          "JSON is nested deeper than the limit of {} levels. Flatten it in the source",
          max_json_depth};
}

}  // namespace culvert
