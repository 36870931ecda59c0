#include "connectors/shared/normalize/record_ids.hpp"

#include <algorithm>
#include <charconv>

#include <fmt/core.h>

#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

constexpr std::uint32_t ids_per_clock_reading = 256;

}  // namespace

RecordIds::RecordIds(std::string_view floor) {
  const std::string digits = replace_all(floor, "-", "").substr(0, 12);
  std::from_chars(digits.data(), digits.data() + digits.size(), millis_, 16);
  ++millis_;
  // The two middle groups stay the same all run long, which the dbt models rely on.
  // The last group counts up from a random start, with a leading zero so that it cannot overflow.
  const std::string random = random_hex(9);
  id_ = fmt::format("00000000-0000-7{}-8{}-0{}", random.substr(0, 3), random.substr(3, 3),
                    random.substr(6, 11));
  read_clock();
}

std::string_view RecordIds::next() {
  if (++count_ % ids_per_clock_reading == 0) read_clock();
  auto digit = id_.rbegin();
  for (; *digit == 'f'; ++digit) *digit = '0';
  *digit = *digit == '9' ? 'a' : static_cast<char>(*digit + 1);
  return id_;
}

void RecordIds::read_clock() {
  millis_ = std::max(millis_, epoch_millis_now());
  std::ranges::copy(fmt::format("{:08x}-{:04x}", millis_ >> 16, millis_ & 0xFFFF), id_.begin());
}

}  // namespace culvert
