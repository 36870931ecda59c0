// Any line is classified or refused with an Error, and a record can be repaired into regular JSON.

#include "protocol/envelope.hpp"

#include "protocol/state.hpp"
#include "protocol/text.hpp"
#include "tests/fuzz/require.hpp"

using namespace culvert;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view line = as_text(data, size);
  EnvelopeScanner scanner;
  try {
    const MessageType type = scanner.scan(line);
    if (type == MessageType::state) Checkpoint::from_json(Json::parse(line)["state"]);
    if (type != MessageType::record) return 0;
  } catch (const Error&) {
    return 0;
  }
  const JsonSlice& record = scanner.record().data;
  require(record.irregular == scan_json(record.text).irregular);
  require(record.irregular || is_valid_utf8(record.text));
  std::string repaired;
  append_repaired_json(repaired, record);
  require(is_valid_utf8(repaired) && !scan_json(repaired).irregular);
  return 0;
}
