#include "orchestrator/run/checkpoint_tracker.hpp"

#include <algorithm>
#include <utility>

#include "protocol/messages.hpp"

namespace culvert::orchestrator {
namespace {

/// Bounds memory when a destination echoes only at its end. A forgotten state is never saved,
/// which costs at most a longer read next time.
constexpr std::size_t max_pending_states = 1000;

}  // namespace

CheckpointTracker::CheckpointTracker(const SyncPlan& plan, const CommitInterval& commit_every)
    : plan_(plan), commit_every_(commit_every), scopes_(plan.streams().size() + 1) {}

CheckpointTracker::Scope& CheckpointTracker::scope_of(const Checkpoint& checkpoint) {
  const auto stream = checkpoint.stream();
  return stream ? scopes_[plan_.find(*stream).value()] : scopes_.back();
}

void CheckpointTracker::require_one_kind(StateKind kind) {
  if (!kind_) plan_.require_whole_connection(kind);
  if (kind_.value_or(kind) != kind) {
    throw Error(ErrorKind::protocol, "it sent both {} and {} state in one run", to_string(*kind_),
                to_string(kind));
  }
  kind_ = kind;
}

std::optional<Json> CheckpointTracker::admit(Json message, std::chrono::milliseconds elapsed) {
  const Checkpoint checkpoint = Checkpoint::from_json(message["state"]);
  const auto stream = checkpoint.stream();
  // Its records are dropped, so its position must not move.
  if (stream && plan_.skips(*stream)) return std::nullopt;
  require_one_kind(checkpoint.kind);

  const bool is_private = stream && !plan_.find(*stream);
  // No later run resumes a full refresh, so its state is worth nothing once this one ends.
  const bool lasting = stream && !is_private ? plan_.streams()[*plan_.find(*stream)].incremental()
                                             : plan_.has_incremental_stream();
  Json& state = message.at("state");
  state.erase(extension_key);
  if (plan_.capabilities().state) {
    if (!lasting) return std::nullopt;
    if (is_private) return message;
    Scope& scope = scope_of(checkpoint);
    stamp(state, scope);
    if (commit_is_due(scope, elapsed)) {
      ask_for_commit(state);
      asked_for_commit_ = true;
    }
    return message;
  }

  if (is_private) {
    if (lasting) private_state_.apply(checkpoint);
    return std::nullopt;
  }
  const Checkpoint sent = checkpoint.kind == StateKind::legacy ? typed(checkpoint) : checkpoint;
  state.erase("data");
  if (state["type"] != to_string(sent.kind)) state.merge(sent.to_json());
  Scope& scope = scope_of(checkpoint);
  stamp(state, scope);
  await_echo(scope, sent, lasting ? std::optional(checkpoint) : std::nullopt);
  return message;
}

/// Newer destinations cannot read LEGACY state, so it travels as the shared part of a GLOBAL one.
Checkpoint CheckpointTracker::typed(const Checkpoint& legacy) const {
  Checkpoint global{.kind = StateKind::global, .shared = legacy.shared};
  for (const PlannedStream& stream : plan_.streams()) global.streams[stream.id()] = Json::object();
  return global;
}

/// Destinations hold a state back until they have seen as many records as it counts.
void CheckpointTracker::stamp(Json& state, Scope& scope) {
  const std::int64_t records = std::exchange(scope.records_since_state, 0);
  scope.records_since_commit += records;
  scope.has_state = true;
  state.set("id", ++last_id_);
  state = state_message(std::move(state), records)["state"];
}

bool CheckpointTracker::commit_is_due(Scope& scope, std::chrono::milliseconds elapsed) const {
  const bool due =
      (commit_every_.records && scope.records_since_commit >= *commit_every_.records) ||
      (commit_every_.duration && elapsed - scope.last_commit >= *commit_every_.duration);
  if (due) {
    scope.records_since_commit = 0;
    scope.last_commit = elapsed;
  }
  return due;
}

void CheckpointTracker::await_echo(Scope& scope, Checkpoint sent,
                                   std::optional<Checkpoint> to_save) const {
  if (scope.pending.size() == max_pending_states) scope.pending.pop_front();
  scope.pending.push_back({last_id_, std::move(sent), std::move(to_save)});
}

std::vector<Json> CheckpointTracker::closing_states() {
  std::vector<Json> messages;
  if (plan_.capabilities().state || kind_.value_or(StateKind::stream) != StateKind::stream)
    return {};
  for (std::size_t i = 0; i < plan_.streams().size(); ++i) {
    const PlannedStream& stream = plan_.streams()[i];
    if (stream.incremental() || scopes_[i].has_state) continue;
    Json state = Checkpoint{.streams = {{stream.id(), Json::object()}}}.to_json();
    stamp(state, scopes_[i]);
    messages.push_back(make_message("STATE", "state", std::move(state)));
  }
  return messages;
}

std::vector<Checkpoint> CheckpointTracker::acknowledge(const Json& message) {
  if (plan_.capabilities().state) return {};
  const Checkpoint echo = Checkpoint::from_json(message["state"]);
  const auto stream = echo.stream();
  if (stream && !plan_.find(*stream)) return {};
  // Some destinations lose the id. Of equal states the oldest is then the safe one to match.
  const auto id = message["state"]["id"].integer();
  std::deque<Pending>& pending = scope_of(echo).pending;
  const auto match = std::ranges::find_if(
      pending, [&](const Pending& state) { return id ? state.id == *id : state.sent == echo; });
  std::vector<Checkpoint> safe;
  for (auto count = match == pending.end() ? 0 : match - pending.begin() + 1; count > 0; --count) {
    if (pending.front().to_save) safe.push_back(std::move(*pending.front().to_save));
    pending.pop_front();
  }
  return safe;
}

bool CheckpointTracker::is_shared() const {
  return kind_.value_or(StateKind::stream) != StateKind::stream && plan_.has_incremental_stream();
}

bool CheckpointTracker::awaits_echo() const {
  return std::ranges::any_of(scopes_, [](const Scope& scope) {
    return !scope.pending.empty() && scope.pending.back().to_save;
  });
}

}  // namespace culvert::orchestrator
