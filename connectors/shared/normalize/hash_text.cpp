#include "connectors/shared/normalize/hash_text.hpp"

#include <algorithm>
#include <map>

#include "protocol/decimal.hpp"
#include "protocol/json_string.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

void append_canonical_object(std::string& out, const JsonSlice& object, std::size_t limit) {
  std::string scratch;
  std::map<std::string, JsonSlice> members;
  JsonScanner scanner(object.text);
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const std::string key(scanner.key().value(scratch));
    members[key] = scanner.value();
  }
  out += '{';
  for (const auto& [key, value] : members) {
    if (out.back() != '{') out += ',';
    append_json_string(out, key);
    out += ':';
    append_canonical_json(out, value, limit);
  }
  out += '}';
}

void append_canonical_array(std::string& out, const JsonSlice& array, std::size_t limit) {
  out += '[';
  JsonScanner scanner(array.text);
  for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
    if (out.back() != '[') out += ',';
    append_canonical_json(out, scanner.value(), limit);
  }
  out += ']';
}

}  // namespace

void HashText::add(std::string_view value) {
  if (value.find('-') == value.npos && value.find('\\') == value.npos) {
    text_.append(value);
  } else {
    add_escaped(value);
  }
  text_.append('-');
  counted_ = text_.size();
}

void HashText::add_escaped(std::string_view value) {
  // Room for the worst case, unless the value is so large that counting is worth a pass.
  constexpr std::size_t large = 4096;
  const auto is_special = [](char c) { return c == '\\' || c == '-'; };
  const auto escapes = value.size() < large
                           ? value.size()
                           : static_cast<std::size_t>(std::ranges::count_if(value, is_special));
  char* out = text_.extend(value.size() + escapes);
  for (const char c : value) {
    *out = '\\';
    out += is_special(c) ? 1 : 0;
    *out++ = c;
  }
  text_.truncate(static_cast<std::size_t>(out - text_.data()));
}

void HashText::add_null() {
  text_.append("\\N-");
  if (counted_ == 0) counted_ = text_.size();
}

std::string_view HashText::finish() {
  digest_.clear();
  append_md5_hex(digest_, text_.view().substr(0, counted_ == 0 ? 0 : counted_ - 1));
  counted_ = 0;
  text_.truncate(0);
  return digest_;
}

void append_canonical_json(std::string& out, const JsonSlice& value, std::size_t limit) {
  if (value.kind == JsonKind::object) {
    append_canonical_object(out, value, limit);
  } else if (value.kind == JsonKind::array) {
    append_canonical_array(out, value, limit);
  } else if (value.kind == JsonKind::string && (value.escaped || value.irregular)) {
    std::string scratch;
    append_json_string(out, value.value(scratch));
  } else if (value.kind != JsonKind::number || out.size() > limit ||
             !append_plain_decimal(out, value.text)) {
    out += value.text;
  }
}

}  // namespace culvert
