#include <string>
#include <vector>

#include "connectors/postgres/destination/copy/binary_value.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/text.hpp"

namespace culvert::postgres::binary {
namespace {

/// Gathers an array's elements, because its header must say how many there are.
class Array {
 public:
  explicit Array(const Type& element) : element_(element) {}

  void add(std::string_view text) { put_value(elements_, element_.encode, text); }

  void read_json(JsonScanner& scanner, std::size_t depth) {
    const bool holds_json = element_.oid == json_oid || element_.oid == jsonb_oid;
    std::int32_t count = 0;
    for (bool more = scanner.enter_array(); more; more = scanner.next_item(), ++count) {
      if (scanner.peek() == '[' && !holds_json) {
        read_json(scanner, depth + 1);
        continue;
      }
      const JsonSlice item = scanner.value();
      note_element(depth);
      item.kind == JsonKind::null ? add_null() : add(holds_json ? item.text : item.value(scratch_));
    }
    note_size(depth, count);
  }

  /// Such as [0:1]={"a",NULL}. A source sends the literal where JSON cannot describe the array.
  void read_literal(Literal& text) {
    // These elements are spelt otherwise than in JSON.
    require(element_.oid != bytea_oid && element_.oid != box_oid);
    std::vector<std::int32_t> sizes;
    while (text.skip("[")) {
      const std::int64_t lower = lower_bounds_.emplace_back(text.number<std::int32_t>());
      text.expect(":");
      sizes.push_back(static_cast<std::int32_t>(text.number<std::int32_t>() - lower + 1));
      text.expect("]");
    }
    if (!sizes.empty()) text.expect("=");
    read_braces(text, 0);
    require(text.ended() && (sizes.empty() || sizes == sizes_));
  }

  void set_dimension(std::int32_t size, std::int32_t lower_bound) {
    sizes_ = {size};
    lower_bounds_ = {lower_bound};
  }

  void write(ByteBuffer& out) {
    if (elements_.size() == 0) sizes_.clear();
    lower_bounds_.resize(sizes_.size(), 1);
    put(out, static_cast<std::int32_t>(sizes_.size()));
    put<std::int32_t>(out, has_null_ ? 1 : 0);
    put(out, element_.oid);
    for (std::size_t i = 0; i < sizes_.size(); ++i) {
      put(out, sizes_[i]);
      put(out, lower_bounds_[i]);
    }
    out.append(elements_.view());
  }

 private:
  static constexpr std::uint32_t bytea_oid = 17;
  static constexpr std::uint32_t json_oid = 114;
  static constexpr std::uint32_t box_oid = 603;
  static constexpr std::uint32_t jsonb_oid = 3802;
  static constexpr std::size_t max_dimensions = 6;

  void add_null() {
    put<std::int32_t>(elements_, -1);
    has_null_ = true;
  }

  void read_braces(Literal& text, std::size_t depth) {
    require(depth < max_dimensions && text.skip("{"));
    std::int32_t count = 0;
    for (; count == 0 ? !text.at('}') : text.skip(","); ++count) {
      if (text.at('{')) {
        read_braces(text, depth + 1);
      } else {
        note_element(depth);
        read_element(text);
      }
    }
    text.expect("}");
    note_size(depth, count);
  }

  void read_element(Literal& text) {
    if (!text.skip("\"")) {
      const std::string_view bare = text.until(",{}\"\\ \t\n\r\v\f");
      require(!bare.empty());
      return ascii_lower(bare) == "null" ? add_null() : add(bare);
    }
    scratch_ = text.until("\"\\");
    while (text.skip("\\")) {
      scratch_ += text.take(1);
      scratch_ += text.until("\"\\");
    }
    text.expect("\"");
    add(scratch_);
  }

  // An array is a rectangle: all its elements are equally deep, in rows of equal size.
  void note_element(std::size_t depth) {
    if (sizes_.empty()) sizes_.resize(depth + 1);
    require(sizes_.size() == depth + 1);
  }
  void note_size(std::size_t depth, std::int32_t size) {
    if (depth == 0 && size == 0) return;
    require(size > 0 && (sizes_[depth] == 0 || sizes_[depth] == size));
    sizes_[depth] = size;
  }

  const Type& element_;
  ByteBuffer elements_;
  bool has_null_ = false;
  std::vector<std::int32_t> sizes_;
  std::vector<std::int32_t> lower_bounds_;
  std::string scratch_;
};

/// Empty for no bound. The built-in ranges have no values that need an escape.
std::string_view read_bound(Literal& text) {
  if (!text.skip("\"")) return text.until(",)]");
  const std::string_view bound = text.until("\"");
  require(!bound.empty() && text.skip("\""));
  return bound;
}

}  // namespace

void put_array(ByteBuffer& out, const Type& element, std::string_view json) {
  Array array(element);
  JsonScanner scanner(json);
  if (scanner.peek() == '[') {
    array.read_json(scanner, 0);
  } else {
    std::string scratch;
    Literal literal(scanner.value().value(scratch));
    array.read_literal(literal);
  }
  array.write(out);
}

void put_vector(ByteBuffer& out, Literal& text, const Type& element) {
  Array array(element);
  std::int32_t count = 0;
  for (; count == 0 || text.skip(" "); ++count) array.add(text.until(" "));
  array.set_dimension(count, 0);
  array.write(out);
}

void put_range(ByteBuffer& out, Literal& text, Encoder bound) {
  enum Flags { empty = 1, has_lower = 2, has_upper = 4, no_lower = 8, no_upper = 16 };
  if (text.skip("empty")) return put<std::uint8_t>(out, empty);
  const bool includes_lower = text.skip("[");
  if (!includes_lower) text.expect("(");
  const std::string_view lower = read_bound(text);
  text.expect(",");
  const std::string_view upper = read_bound(text);
  const bool includes_upper = text.skip("]");
  if (!includes_upper) text.expect(")");

  put<std::uint8_t>(out, (includes_lower ? has_lower : 0) | (includes_upper ? has_upper : 0) |
                             (lower.empty() ? no_lower : 0) | (upper.empty() ? no_upper : 0));
  if (!lower.empty()) put_value(out, bound, lower);
  if (!upper.empty()) put_value(out, bound, upper);
}

void put_multirange(ByteBuffer& out, Literal& text, Encoder bound) {
  text.expect("{");
  put_counted(out, [&] {
    int count = 0;
    for (; count == 0 ? !text.at('}') : text.skip(","); ++count) {
      put_sized(out, [&] { put_range(out, text, bound); });
    }
    return count;
  });
  text.expect("}");
}

}  // namespace culvert::postgres::binary
