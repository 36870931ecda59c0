#include "protocol/state.hpp"

#include <algorithm>

#include "protocol/enum_names.hpp"
#include "protocol/error.hpp"

namespace culvert {
namespace {

constexpr EnumNames<StateKind, 3> state_kinds{{"STREAM", "GLOBAL", "LEGACY"}};

[[noreturn]] void broken(std::string_view reason) {
  throw Error(ErrorKind::protocol, "a STATE is broken: {}", reason);
}

void read_stream_state(const Json& json, std::map<StreamId, Json>& streams) {
  const Json& descriptor = json["stream_descriptor"];
  if (!descriptor["name"].is_string()) broken(R"(it needs a "stream_descriptor" with a "name")");
  streams[StreamId::from_json(descriptor)] = json["stream_state"];
}

Json stream_state_json(const StreamId& stream, const Json& blob) {
  return Json::object({{"stream_descriptor", stream.to_json()}, {"stream_state", blob}});
}

bool is_state_object(const Json& json) {
  return parse_state_kind(json["type"].text()) || json["stream"].is_object() ||
         json.contains("data");
}

}  // namespace

std::string_view to_string(StateKind kind) { return state_kinds[kind]; }

std::optional<StateKind> parse_state_kind(std::string_view name) { return state_kinds.find(name); }

Checkpoint Checkpoint::from_json(const Json& state) {
  if (!state.is_object()) broken(R"(it needs a "state" object)");
  // An absent type means LEGACY, unless the payload is plainly of another kind.
  std::optional<StateKind> kind = StateKind::legacy;
  if (!state["type"].is_null()) {
    kind = parse_state_kind(state["type"].text());
  } else if (state["data"].is_null() && state["stream"].is_object()) {
    kind = StateKind::stream;
  } else if (state["data"].is_null() && state["global"].is_object()) {
    kind = StateKind::global;
  }
  if (!kind) broken(R"(its "type" must be STREAM, GLOBAL or LEGACY)");

  Checkpoint checkpoint{.kind = *kind};
  if (kind == StateKind::stream) {
    read_stream_state(state["stream"], checkpoint.streams);
  } else if (kind == StateKind::global) {
    if (!state["global"].is_object()) broken(R"(GLOBAL state needs a "global" object)");
    checkpoint.shared = state["global"]["shared_state"];
    for (const Json& entry : state["global"]["stream_states"].items()) {
      read_stream_state(entry, checkpoint.streams);
    }
  } else {
    if (!state.contains("data")) broken(R"(it needs "stream", "global" or "data")");
    checkpoint.shared = state["data"];
  }
  return checkpoint;
}

Json Checkpoint::to_json() const {
  Json state = Json::object({{"type", to_string(kind)}});
  if (kind == StateKind::legacy) return state.set("data", shared);
  Json entries = Json::array();
  for (const auto& [id, blob] : streams) entries.push_back(stream_state_json(id, blob));
  if (kind == StateKind::stream) return state.set("stream", entries.items().at(0));
  return state.set("global", Json::object({{"shared_state", shared}, {"stream_states", entries}}));
}

std::optional<StreamId> Checkpoint::stream() const {
  if (kind != StateKind::stream) return std::nullopt;
  return streams.begin()->first;
}

const Json& SavedState::of(const StreamId& stream) const {
  static const Json none;
  const auto found = streams.find(stream);
  return found == streams.end() ? none : found->second;
}

void SavedState::apply(const Checkpoint& checkpoint) {
  kind = checkpoint.kind;
  shared = checkpoint.shared;
  if (kind == StateKind::legacy) streams.clear();
  for (const auto& [id, blob] : checkpoint.streams) {
    if (blob.is_null()) {
      streams.erase(id);
    } else {
      streams[id] = blob;
    }
  }
}

void SavedState::restart(const std::vector<StreamId>& restarted, bool others_resume,
                         std::string_view remedy) {
  for (const StreamId& stream : restarted) streams.erase(stream);
  if (restarted.empty() || !is_shared()) return;
  if (!others_resume) {
    *this = {};
  } else if (kind == StateKind::legacy) {
    throw Error(ErrorKind::configuration,
                "stream '{}' must be read from the beginning, but the source keeps one state for "
                "all its streams. {}",
                restarted.back().label(), remedy);
  }
}

std::vector<Checkpoint> SavedState::checkpoints() const {
  if (is_shared()) return {{kind, shared, streams}};
  std::vector<Checkpoint> result;
  for (const auto& entry : streams) result.push_back({.streams = {entry}});
  return result;
}

SavedState SavedState::from_json(const Json& json) {
  SavedState state;
  if (json.is_array() && std::ranges::all_of(json.items(), is_state_object)) {
    for (const Json& item : json.items()) state.apply(Checkpoint::from_json(item));
  } else if (!json.is_null() && json != Json::object()) {
    state.apply({.kind = StateKind::legacy, .shared = json});
  }
  return state;
}

Json SavedState::to_json() const {
  if (kind == StateKind::legacy && !empty()) return shared;
  Json json = Json::array();
  for (const Checkpoint& checkpoint : checkpoints()) json.push_back(checkpoint.to_json());
  return json;
}

}  // namespace culvert
