// Whatever a record holds, it is still a record after filtering, and has no excluded field.

#include "orchestrator/transform/field_filter.hpp"

#include <cstdint>
#include <cstdlib>

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace culvert;
  static const orchestrator::FieldFilter filter(
      {.excluded = {{"a"}, {"b", "a"}, {"c", "a"}}, .hashed = {{"c"}, {"b", "c"}}}, "secret");
  const std::string_view line(reinterpret_cast<const char*>(data), size);
  EnvelopeScanner scanner;
  try {
    if (scanner.scan(line) != MessageType::record) return 0;
  } catch (const Error&) {
    return 0;
  }
  std::string filtered;
  filter.filter_record(line, scanner.record(), filtered);
  if (scanner.scan(filtered) != MessageType::record) std::abort();
  std::string scratch;
  for (const JsonMember& field : scanner.record().fields) {
    if (field.key.value(scratch) == "a") std::abort();
  }
  return 0;
}
