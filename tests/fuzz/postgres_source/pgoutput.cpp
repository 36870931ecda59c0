// The decoder accepts a frame or throws an Error, and what it accepts can be encoded as any type.

#include "connectors/postgres/source/cdc/pgoutput.hpp"

#include <cstdlib>

#include "protocol/json_scanner.hpp"

namespace {

using namespace culvert;
using namespace culvert::postgres_source;

void encode_as_every_type(std::string_view text) {
  ValueEncoder encoder;
  std::string out;
  for (int kind = 0; kind <= static_cast<int>(Encoding::Kind::json); ++kind) {
    for (const char delimiter : {'\0', ','}) {
      encoder.append(out, {static_cast<Encoding::Kind>(kind), delimiter}, text);
    }
  }
  out.clear();
  encoder.append(out, {}, text);
  if (scan_json(out).kind != JsonKind::string) std::abort();
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  pgoutput::Decoder decoder;
  pgoutput::Message message;
  try {
    message = decoder.decode({reinterpret_cast<const char*>(data), size});
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::protocol) std::abort();
  }
  if (const auto* begin = std::get_if<pgoutput::Begin>(&message)) {
    cdc::position_of_commit(begin->commit_lsn, begin->commit_micros, 0).to_json();
  } else if (const auto* change = std::get_if<pgoutput::Change>(&message)) {
    for (const pgoutput::Value& value : change->old_row) encode_as_every_type(value.text);
    for (const pgoutput::Value& value : change->new_row) encode_as_every_type(value.text);
  }
  return 0;
}
