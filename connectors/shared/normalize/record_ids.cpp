#include "connectors/shared/normalize/record_ids.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert {

RecordIds::RecordIds(std::string_view floor) {
  const std::string digits = replace_all(floor, "-", "").substr(0, 12);
  std::from_chars(digits.data(), digits.data() + digits.size(), millis_, 16);
  ++millis_;
  // The two middle groups stay the same all run long, which the dbt models rely on.
  const std::string random = random_hex(9);
  middle_ = fmt::format("7{}-8{}", random.substr(0, 3), random.substr(3, 3));
  // The last group counts up from a random start, with a leading zero so that it cannot overflow.
  std::from_chars(random.data() + 6, random.data() + 17, counter_, 16);
  spell();
}

RecordIds RecordIds::take(std::size_t count) {
  spell();
  RecordIds taken = *this;
  counter_ += count;
  spell();
  return taken;
}

std::string_view RecordIds::next() {
  ++counter_;
  auto digit = id_.rbegin();
  for (; *digit == 'f'; ++digit) *digit = '0';
  *digit = *digit == '9' ? 'a' : static_cast<char>(*digit + 1);
  return id_;
}

void RecordIds::spell() {
  millis_ = std::max(millis_, epoch_millis_now());
  id_ = fmt::format("{:08x}-{:04x}-{}-{:012x}", millis_ >> 16, millis_ & 0xFFFF, middle_, counter_);
}

}  // namespace culvert
