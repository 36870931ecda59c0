// Whatever a tap prints is either refused with an Error or becomes lines that a target can be sent.

#include <cstdint>

#include "protocol/singer/tap_decoder.hpp"
#include "protocol/singer/target_codec.hpp"
#include "protocol/text.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace culvert;
  singer::TapCatalog catalog(Json::parse(
      R"({"streams": [{"stream": "users", "schema": {"properties": {"_sdc_deleted_at": {}}}}]})"));
  const ConfiguredCatalog chosen{.streams = {{.stream = catalog.catalog().streams[0]}}};
  singer::TapDecoder decoder(catalog, chosen, {});
  singer::TargetCodec target(chosen, 1);
  std::string input;
  try {
    std::string messages;
    for (const std::string& line : split({reinterpret_cast<const char*>(data), size}, '\n')) {
      decoder.decode(line, messages);
    }
    catalog.selection(chosen);
    for (const std::string& message : split(messages, '\n')) target.encode(message, input);
  } catch (const Error&) {
    return 0;
  }
  // An Error from here escapes, and is a finding.
  for (const std::string& line : split(input, '\n')) {
    if (!line.empty()) scan_json(line);
  }
  return 0;
}
