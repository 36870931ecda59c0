#include "connectors/shared/normalize/canonical_json.hpp"

#include <algorithm>
#include <span>

#include "protocol/decimal.hpp"
#include "protocol/json_string.hpp"

namespace culvert {

void CanonicalJson::append(std::string& out, const JsonSlice& value, std::size_t limit) {
  limit_ = limit;
  members_.clear();
  JsonScanner scanner(value.text);
  append_value(out, scanner);
}

void CanonicalJson::append_value(std::string& out, JsonScanner& scanner) {
  const char first = scanner.peek();
  if (first == '{') return append_object(out, scanner);
  if (first != '[') return append_scalar(out, scanner.value());
  out += '[';
  for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
    if (out.back() != '[') out += ',';
    append_value(out, scanner);
  }
  out += ']';
}

void CanonicalJson::append_object(std::string& out, JsonScanner& scanner) {
  const std::size_t start = out.size();
  const std::size_t first = members_.size();
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const std::size_t member_start = out.size();
    const JsonSlice key = scanner.key();
    append_scalar(out += ',', key);
    append_value(out += ':', scanner);
    members_.push_back({key, member_start, out.size() - member_start});
  }
  if (out.size() == start) out += ',';
  // A text that has passed the limit must not shrink back below it.
  if (members_.size() > first + 1 && out.size() <= limit_) sort_members(out, first);
  members_.resize(first);
  out[start] = '{';
  out += '}';
}

void CanonicalJson::append_scalar(std::string& out, const JsonSlice& value) {
  if (value.kind == JsonKind::string && (value.escaped || value.irregular)) {
    append_json_string(out, value.value(left_));
  } else if (value.kind != JsonKind::number || out.size() > limit_ ||
             !append_plain_decimal(out, value.text)) {
    out += value.text;
  }
}

/// Of members with the same name, the last one counts.
void CanonicalJson::sort_members(std::string& out, std::size_t first) {
  const std::span members = std::span(members_).subspan(first);
  const std::size_t start = members.front().start;
  const auto compare = [&](const Member& a, const Member& b) {
    return a.key.value(left_).compare(b.key.value(right_));
  };
  std::sort(members.begin(), members.end(), [&](const Member& a, const Member& b) {
    const int order = compare(a, b);
    return order != 0 ? order < 0 : a.start < b.start;
  });
  sorted_.clear();
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (i + 1 < members.size() && compare(members[i], members[i + 1]) == 0) continue;
    sorted_.append(out, members[i].start, members[i].size);
  }
  out.resize(start);
  out += sorted_;
}

}  // namespace culvert
