#include "orchestrator/verify/write_check.hpp"

#include <algorithm>
#include <array>

#include "orchestrator/events/wording.hpp"
#include "protocol/messages.hpp"
#include "protocol/temporal.hpp"

namespace culvert::orchestrator {
namespace {

constexpr std::string_view stream_name = "culvert_verify";

constexpr std::array<std::string_view, 4> records{
    R"({"id":1,"text":"plain","amount":1.5,"flag":true,"at":"2024-01-31T09:30:00+00:00"})",
    R"({"id":2,"text":"it's \"quoted\",\n\tand \\ é 🌊","amount":-0.25,"flag":false})",
    R"({"id":3,"text":null,"amount":null,"flag":null,"at":null})", R"({"id":9007199254740993})"};
constexpr std::size_t records_per_state = 2;

}  // namespace

ConfiguredCatalog catalog_to_write(const Json& spec) {
  const Json fields = Json::object({{"id", schema_of(ValueType::integer)},
                                    {"text", schema_of(ValueType::text)},
                                    {"amount", schema_of(ValueType::number)},
                                    {"flag", schema_of(ValueType::boolean)},
                                    {"at", schema_of(ValueType::timestamp_tz)}});
  const std::vector<std::string> modes = spec["supported_destination_sync_modes"].texts();
  const bool overwrite = std::ranges::count(modes, "overwrite") > 0;
  const std::int64_t generation = overwrite ? epoch_millis_now() / 1000 : 0;
  return {.streams = {{.stream = {.id = {std::string(stream_name)},
                                  .json_schema =
                                      Json::object({{"type", "object"}, {"properties", fields}})},
                       .destination_sync_mode =
                           overwrite ? DestinationSyncMode::overwrite : DestinationSyncMode::append,
                       .generation_id = generation,
                       .minimum_generation_id = generation,
                       .sync_id = 1}},
          .options = {.connection = std::string(stream_name)}};
}

WriteCheck::WriteCheck(const ConfiguredCatalog& catalog, bool complete) : complete_(complete) {
  const StreamId& stream = catalog.streams.at(0).id();
  for (std::size_t sent = 1; sent <= records.size(); ++sent) {
    input_.push_back(
        fmt::format("{}{}}}}}", record_prefix(stream, epoch_millis_now()), records[sent - 1]));
    if (sent % records_per_state != 0) continue;
    checkpoints_.push_back({.streams = {{stream, Json::object({{"records", sent}})}}});
    Json state = checkpoints_.back().to_json().set("id", checkpoints_.size());
    input_.push_back(state_message(std::move(state), records_per_state).dump());
  }
  if (complete) input_.push_back(StatusTrace{stream, StreamStatus::complete}.to_message().dump());
}

void WriteCheck::on_message(MessageType type, const Json& message) {
  if (type != MessageType::state) return;
  const auto echoed = std::ranges::find(checkpoints_, Checkpoint::from_json(message["state"]));
  const auto count = static_cast<std::size_t>(echoed - checkpoints_.begin()) + 1;
  if (echoed == checkpoints_.end()) {
    findings().breach("a STATE came back that was not sent", "print each STATE as it was received");
  } else if (!complete_) {
    findings().breach("a STATE came back although the stream was never COMPLETE",
                      "commit only after COMPLETE, or do not declare the `state` capability");
  } else if (count < acknowledged_) {
    findings().breach("STATE messages came back out of order", "print them in the order received");
  } else {
    acknowledged_ = count;
    if (message["state"].contains("id")) return;
    findings().advise(R"(a STATE came back without its "id")",
                      "print the whole message; Airbyte's own platform requires it");
  }
}

void WriteCheck::finish(const Exit& exit) {
  if (complete_) {
    Check::finish(exit);
  } else if (exit.success) {
    findings().breach("the connector exited 0 although the stream was never COMPLETE",
                      "discard the records and exit 1: a killed source also ends the input");
  }
}

void WriteCheck::on_success() {
  if (acknowledged_ == checkpoints_.size()) return;
  findings().breach("the last STATE did not come back",
                    "print each STATE once the records before it are stored, or every sync starts "
                    "from the beginning");
}

std::string WriteCheck::summary() const {
  if (!complete_) return "";
  return fmt::format("{} to the stream {}", format_count(std::ssize(records), "record"),
                     stream_name);
}

}  // namespace culvert::orchestrator
