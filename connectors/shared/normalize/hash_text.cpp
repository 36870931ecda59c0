#include "connectors/shared/normalize/hash_text.hpp"

#include <algorithm>

namespace culvert {

void HashTexts::escape_last(std::string_view value) {
  // Room for the worst case, unless the value is so large that counting is worth a pass.
  constexpr std::size_t large = 4096;
  const auto escapes = value.size() < large
                           ? value.size()
                           : static_cast<std::size_t>(std::ranges::count_if(value, needs_escape));
  char* out = texts_.extend(escapes) - value.size() - 1;
  const char* const end = value.data() + value.size();
  const char* next = value.data();
  for (const char* from = next; (from = bytes::find(from, end, needs_escape)) != end; ++from) {
    out = bytes::copy(out, {std::exchange(next, from), from});
    *out++ = '\\';
  }
  out = bytes::copy(out, {next, end});
  *out++ = '-';
  texts_.truncate(static_cast<std::size_t>(out - texts_.data()));
}

void HashTexts::add_null() {
  texts_.append("\\N-");
  if (counted_ == start_) counted_ = texts_.size();
}

Blank HashTexts::add_blank() {
  const Blank blank{&texts_, texts_.size()};
  texts_.extend(sizeof(HexDigest) + 1)[sizeof(HexDigest)] = '-';
  counted_ = texts_.size();
  return blank;
}

void HashTexts::end_text() {
  texts_.truncate(counted_ == start_ ? start_ : counted_ - 1);
  append_md5_padding(texts_, start_);
  start_ = counted_ = texts_.size();
  ends_.push_back(start_);
}

void HashTexts::flush() {
  digests_.resize(ends_.size());
  md5_hex_of_each(texts_.view(), ends_, digests_);
  for (const auto& [text, blank] : deliveries_) {
    bytes::store(blank.buffer->data() + blank.offset, digests_[text]);
  }
  texts_.truncate(start_ = counted_ = 0);
  ends_.clear();
  deliveries_.clear();
}

}  // namespace culvert
