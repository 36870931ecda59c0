// Whatever parses has a spelling that parses to the same value.

#include "protocol/temporal.hpp"
#include "tests/fuzz/require.hpp"

using namespace culvert;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  parse_duration_millis(as_text(data, size));
  const std::optional<Temporal> value = parse_temporal(as_text(data, size));
  if (!value) return 0;
  const std::optional<Temporal> again = parse_temporal(to_string(*value));
  require(again && again->days == value->days && again->nanos == value->nanos &&
          again->offset_seconds == value->offset_seconds);
  return 0;
}
