#include "protocol/singer/target_codec.hpp"

#include "protocol/messages.hpp"
#include "protocol/singer/deletes.hpp"
#include "protocol/singer/schemas.hpp"

namespace culvert::singer {
namespace {

constexpr std::string_view counter_key = "culvert_checkpoint";
/// Bounds memory when a target prints only at its end; a later echo covers the states forgotten.
constexpr std::size_t max_waiting_states = 1000;

/// Database targets read "schema-table".
std::string target_name(const ConfiguredStream& stream) {
  const std::string& table = stream.options.table.empty() ? stream.id().name : stream.options.table;
  const std::string& space =
      stream.options.schema.empty() ? stream.id().space : stream.options.schema;
  return space.empty() ? table : space + "-" + table;
}

/// A target that is given a key keeps one row for each, so an append must name none. An overwrite
/// names the source's own, because many targets need one.
Json key_properties(const ConfiguredStream& stream) {
  Json names = Json::array();
  if (stream.load_mode() == LoadMode::replace) {
    for (const FieldPath& path : stream.stream.primary_key) {
      if (path.size() != 1) return Json::array();
      names.push_back(path[0]);
    }
  }
  if (!is_keyed(stream.load_mode())) return names;
  for (const FieldPath& path : stream.primary_key) {
    if (path.size() != 1) {
      throw Error(ErrorKind::configuration,
                  "stream '{}': a Singer target's key must be made of top-level fields",
                  stream.id().label());
    }
    names.push_back(path[0]);
  }
  return names;
}

void append_message(std::string& out, const Json& message) { (out += message.dump()) += '\n'; }

}  // namespace

TargetCodec::TargetCodec(const ConfiguredCatalog& catalog, std::int64_t version)
    : version_(version) {
  for (const ConfiguredStream& stream : catalog.streams) {
    Json schema = to_target_schema(stream.stream.json_schema);
    Route route{.name = target_name(stream),
                .overwrites = stream.load_mode() == LoadMode::replace,
                .carries_deletes = schema["properties"].contains(cdc_deleted_at)};
    if (route.carries_deletes) {
      Json deleted_at = schema["properties"][cdc_deleted_at];
      schema.at("properties").set(sdc_deleted_at, std::move(deleted_at));
    }
    route.schema_message = Json::object({{"type", "SCHEMA"},
                                         {"stream", route.name},
                                         {"schema", std::move(schema)},
                                         {"key_properties", key_properties(stream)}});
    route.record_prefix =
        fmt::format(R"({{"type":"RECORD","stream":{},{}"record":)", Json(route.name).dump(),
                    route.overwrites ? fmt::format(R"("version":{},)", version) : "");
    for (const auto& [other, taken] : routes_) {
      if (taken.name != route.name) continue;
      throw Error(ErrorKind::configuration,
                  "streams '{}' and '{}' would both reach the target as '{}'. Give one a `table:`",
                  other.label(), stream.id().label(), route.name);
    }
    routes_.emplace(stream.id(), std::move(route));
  }
}

void TargetCodec::encode(std::string_view line, std::string& out) {
  const MessageType type = scanner_.scan(line);
  if (type == MessageType::record) {
    const RecordView& record = scanner_.record();
    const Route& route = open(record.stream_id(), out);
    out += route.record_prefix;
    if (route.carries_deletes) {
      append_with_copied_field(out, record.data.text, cdc_deleted_at, sdc_deleted_at);
    } else {
      out += record.data.text;
    }
    out += "}\n";
  } else if (type == MessageType::state) {
    auto& waiting = unacknowledged_[Checkpoint::from_json(Json::parse(line)["state"]).stream()];
    if (waiting.size() == max_waiting_states) waiting.erase(waiting.begin());
    waiting.emplace(++states_sent_, line);
    append_counter(out);
  } else if (type == MessageType::trace) {
    encode_trace(Json::parse(line), out);
  }
}

void TargetCodec::encode_trace(const Json& message, std::string& out) {
  const auto trace = StatusTrace::from_message(message);
  if (!trace || trace->status != StreamStatus::complete) return;
  const Route& route = open(trace->stream, out);
  if (route.overwrites) {
    append_message(
        out, Json::object(
                 {{"type", "ACTIVATE_VERSION"}, {"stream", route.name}, {"version", version_}}));
  }
  // Some targets forget a state when a record follows it.
  if (states_sent_ > 0) append_counter(out);
}

void TargetCodec::decode(std::string_view line, std::string& out) {
  const Json json = Json::try_parse(line).value_or(Json());
  const auto count = (json.contains("value") ? json["value"] : json)[counter_key].integer();
  if (!count) {
    (out += line) += '\n';
    return;
  }
  if (*count > states_sent_) {
    throw Error(ErrorKind::protocol, "the target printed a state that it was not given");
  }
  for (auto& [stream, waiting] : unacknowledged_) {
    const auto end = waiting.upper_bound(*count);
    for (auto state = waiting.begin(); state != end; ++state) (out += state->second) += '\n';
    waiting.erase(waiting.begin(), end);
  }
}

TargetCodec::Route& TargetCodec::open(const StreamId& stream, std::string& out) {
  const auto found = routes_.find(stream);
  if (found == routes_.end()) {
    throw Error(ErrorKind::protocol, "a message came for stream '{}', which is not in the catalog",
                stream.label());
  }
  Route& route = found->second;
  if (!route.schema_message.is_null()) append_message(out, std::exchange(route.schema_message, {}));
  return route;
}

void TargetCodec::append_counter(std::string& out) const {
  append_message(out, make_message("STATE", "value", Json().set(counter_key, states_sent_)));
}

}  // namespace culvert::singer
