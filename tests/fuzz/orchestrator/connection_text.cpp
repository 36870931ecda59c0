// Any text is either a connection file or refused with an Error, and can be masked.

#include <cstdint>

#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/events/secrets.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace culvert::orchestrator;
  const std::string text(reinterpret_cast<const char*>(data), size);
  Secrets secrets;
  secrets.add_evident(text);
  secrets.mask(text);
  try {
    parse_connection(text, "fuzz.yaml");
  } catch (const culvert::Error&) {
    return 0;
  }
  return 0;
}
