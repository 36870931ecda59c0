#include "connectors/file/destination/standard_output.hpp"

#include <deque>

namespace culvert::file {

bool is_standard_output(const Json& config) {
  if (config["path"] != "-") return false;
  if (config["format"].optional_text().value_or("jsonl") == "jsonl" && !config["gzip"].boolean())
    return true;
  throw Error(ErrorKind::configuration, "standard output takes only plain JSON Lines. Name a file");
}

Inspection inspect_standard_output(const ConfiguredCatalog& catalog) {
  Inspection inspection;
  const Json table = Json::object({{"name", "-"}, {"exists", false}});
  for (const ConfiguredStream& stream : catalog.streams) {
    inspection.streams.push_back({.id = stream.id(), .tables = Json::array({table})});
  }
  return inspection;
}

void send_back(const ConfiguredCatalog& catalog, MessageReader& input, Emitter& out) {
  std::deque<RecordWriter> writers;
  for (const ConfiguredStream& stream : catalog.streams) writers.emplace_back(out, stream.id());
  out.send(ready_message());
  using Event = MessageReader::Event;
  for (Event event = input.next(); event != Event::end; event = input.next()) {
    if (event == Event::state) out.send(input.message());
    if (event != Event::record) continue;
    RecordWriter& writer = writers[input.stream_index()];
    writer.begin() += input.record().data.text;
    writer.end();
  }
  input.require_completion();
}

}  // namespace culvert::file
