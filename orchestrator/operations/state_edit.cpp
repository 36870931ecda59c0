#include "orchestrator/operations/state_edit.hpp"

#include <algorithm>
#include <set>

#include "orchestrator/plan/placement.hpp"
#include "orchestrator/plan/stream_selection.hpp"
#include "orchestrator/run/history_entry.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

bool is_named(const StreamId& stream, const std::vector<std::string>& patterns) {
  return std::ranges::any_of(patterns,
                             [&](const auto& name) { return names_stream(name, stream); });
}

SavedState part_of(SavedState state, const std::vector<StreamId>& streams) {
  std::erase_if(state.streams,
                [&](const auto& entry) { return std::ranges::count(streams, entry.first) == 0; });
  return state;
}

}  // namespace

StateEdit::StateEdit(Pipeline& pipeline, const std::vector<std::string>& patterns,
                     SavedState incoming)
    : pipeline_(pipeline),
      keeper_(make_state_keeper(pipeline)),
      inspection_(keeper_->inspect({.options = pipeline.connection().run_options()})),
      incoming_(std::move(incoming)) {
  std::set<StreamId> known;
  for (const Inspection::Stream& stream : inspection_.streams) known.insert(stream.id);
  for (const auto& entry : inspection_.state.streams) known.insert(entry.first);
  for (const auto& entry : incoming_.streams) {
    if (!known.contains(entry.first)) require_new_stream_named(entry.first, patterns);
    known.insert(entry.first);
  }
  if (known.empty()) return;
  streams_ = narrow_streams({known.begin(), known.end()}, patterns);
  // No sync would fill a deselected stream's tables again. But under one state, all go together.
  for (const Inspection::Stream& stream : inspection_.streams) {
    const bool spared = !inspection_.state.is_shared() && !is_named(stream.id, patterns) &&
                        !is_selected(pipeline.connection(), stream.id);
    if (spared) std::erase(streams_, stream.id);
  }
  whole_ = streams_.size() == known.size();
}

/// A mistyped name in `state set` would otherwise clear the state of the stream that was meant.
void StateEdit::require_new_stream_named(const StreamId& stream,
                                         std::vector<std::string> patterns) const {
  for (const StreamEntry& entry : pipeline_.connection().streams) patterns.push_back(entry.pattern);
  if (inspection_.streams.empty() || is_named(stream, patterns)) return;
  throw Error(ErrorKind::configuration,
              "the input has a state for '{}', which this connection has never synced. Correct the "
              "name; or if the stream is new, name it in --stream",
              stream.label());
}

SavedState StateEdit::saved() const { return part_of(inspection_.state, streams_); }

void StateEdit::require_separable() const {
  const SavedState& state = inspection_.state;
  if (whole_ || !state.is_shared() || state.kind != StateKind::legacy) return;
  throw Error(ErrorKind::configuration,
              "the source keeps one LEGACY state for all its streams. Leave out --stream");
}

void StateEdit::replace() {
  require_separable();
  if (!whole_ && (incoming_.is_shared() || (inspection_.state.is_shared() && !incoming_.empty()))) {
    throw Error(ErrorKind::configuration,
                "a state that the streams share can only be set whole. Leave out --stream");
  }
  carry_out(RunAction::set_state, incoming_.empty() ? "state clear" : "state set",
            part_of(incoming_, streams_));
}

void StateEdit::require_resettable() const {
  if (!Capabilities::from_spec(pipeline_.destination().spec()).reset) {
    throw Error(
        ErrorKind::configuration,
        "the {} cannot reset its tables. Empty them yourself, then run `culvert state clear`{}",
        pipeline_.destination().label(), whole_ ? "" : " with the same --stream");
  }
  require_separable();
}

void StateEdit::reset() {
  require_resettable();
  carry_out(RunAction::reset, "reset", {});
}

void StateEdit::carry_out(RunAction action, const std::string& command, const SavedState& state) {
  const Connection& connection = pipeline_.connection();
  ConfiguredCatalog catalog{.options = connection.run_options(action)};
  catalog.options.run_id = random_hex(16);
  RunReport report;
  for (const StreamId& id : streams_) {
    catalog.streams.push_back(
        {.stream = {.id = id}, .options = placement_of(id, settings_for(connection, id))});
    report.streams.push_back({id, Phase::done});
  }
  HistoryEntry history(pipeline_, command);
  try {
    keeper_->rewrite(catalog, state, whole_);
  } catch (const std::exception& exception) {
    history.end(failed_report(exception).to_json());
    throw;
  }
  history.end(report.to_json());
}

}  // namespace culvert::orchestrator
