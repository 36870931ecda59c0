#include "connectors/shared/load/run_state.hpp"

#include <algorithm>

namespace culvert {
namespace {

void take_up(SavedState& state, const StateRow& row) {
  if (row.stream.name.empty()) {
    state.kind = row.kind;
    state.shared = row.state;
  } else if (row.state.is_null()) {
    state.streams.erase(row.stream);
  } else {
    state.streams[row.stream] = row.state;
  }
}

void advance(StateStore& store, StateRow& row, StateKind kind, const Json& state,
             const std::string& run_id) {
  row.kind = kind;
  row.state = state;
  row.run_id = run_id;
  store.advance_state(row);
  ++row.version;
}

}  // namespace

RunState::RunState(std::vector<StateRow> rows, std::vector<LoadPlan>& plans) : plans_(plans) {
  for (StateRow& stored : rows) {
    if (stored.target.empty()) take_up(current_, stored);
    const std::pair key(stored.stream, stored.target);
    rows_.emplace(key, std::move(stored));
  }
  for (const LoadPlan& plan : plans) take_up(current_, row(plan));
  drop_state_of_restarted_streams();
}

void RunState::drop_state_of_restarted_streams() {
  std::set<StreamId> loaded;
  for (const auto& [key, stored] : rows_) {
    if (stored.version > 0) loaded.insert(stored.stream);
  }
  std::vector<StreamId> restarted;
  bool others_resume = false;
  for (const LoadPlan& plan : plans_) {
    const bool moved = row(plan).version == 0 && loaded.contains(plan.id());
    if (plan.decision.forgets_state()) current_.streams.erase(plan.id());
    if (!plan.stream->incremental()) continue;
    if (plan.decision.forgets_state() || moved) {
      restarted.push_back(plan.id());
    } else {
      others_resume = true;
    }
  }

  const bool was_shared = current_.is_shared();
  current_.restart(restarted, others_resume, "Run `culvert reset` for all of them");
  if (!was_shared || current_.is_shared()) return;
  for (LoadPlan& plan : plans_) plan.restarts_all = plan.restarts;
}

StateRow& RunState::row(const StreamId& stream, const std::string& target) {
  return rows_.try_emplace({stream, target}, StateRow{stream, target}).first->second;
}

std::string RunState::last_ab_id() const {
  std::string last;
  for (const auto& [key, stored] : rows_) last = std::max(last, stored.last_ab_id);
  return last;
}

void RunState::require_versions(const RunOptions& run) {
  bool moved = run.shared_state_version.value_or(shared_row().version) != shared_row().version;
  for (const LoadPlan& plan : plans_) {
    const std::int64_t version = row(plan).version;
    moved = moved || plan.stream->options.state_version.value_or(version) != version;
  }
  if (moved) {
    throw Error(ErrorKind::transient,
                "another run changed the state of connection '{}' while this one was starting. "
                "Run it again",
                run.connection);
  }
}

void RunState::require_no_gap(const RunOptions& run) {
  if (run.action != RunAction::sync || run.ignore_state || !current_.is_shared()) return;
  for (const LoadPlan& plan : plans_) {
    if (!row(plan).left_behind || !plan.stream->incremental() || plan.decision.forgets_state())
      continue;
    throw Error(ErrorKind::configuration,
                "stream '{0}' has missed changes: the state that all streams share moved on while "
                "it was not synced. Run `culvert reset --stream {0}`, or give it a new `table:`",
                plan.id().label());
  }
}

bool RunState::covers_all_streams() const {
  std::set<StreamId> planned;
  for (const LoadPlan& plan : plans_) planned.insert(plan.id());
  return std::ranges::all_of(rows_, [&](const auto& entry) {
    return entry.second.target.empty() || planned.contains(entry.second.stream);
  });
}

void RunState::clear(RunAction action) {
  // A sync under shared state has all the streams that are still wanted.
  if (covers_all_streams() || (action == RunAction::sync && current_.is_shared())) {
    current_ = {};
    return;
  }
  if (current_.is_shared() && current_.kind == StateKind::legacy) {
    throw Error(ErrorKind::configuration,
                "the source keeps one state for all its streams, so that of some cannot be "
                "cleared. Leave out --stream");
  }
  for (const LoadPlan& plan : plans_) current_.streams.erase(plan.id());
}

void RunState::save(StateStore& store, const LoadPlan& plan, const std::string& run_id,
                    const std::string& last_ab_id) {
  StateRow& stored = row(plan.id(), plan.after.target.label());
  stored.last_ab_id = last_ab_id;
  stored.left_behind = false;
  advance(store, stored, current_.kind, current_.of(plan.id()), run_id);
}

void RunState::save_shared(StateStore& store, const std::string& run_id) {
  // Untouched unless it matters, so that runs of different streams do not fence each other out.
  StateRow& shared = row({}, "");
  if (current_.is_shared() || shared.kind != StateKind::stream) {
    advance(store, shared, current_.empty() ? StateKind::stream : current_.kind, current_.shared,
            run_id);
  }
  std::set<StreamId> planned;
  for (const LoadPlan& plan : plans_) planned.insert(plan.id());
  for (const auto& [stream, state] : current_.streams) {
    if (!planned.contains(stream)) row(stream, "");
  }
  for (auto& [key, stored] : rows_) {
    if (!stored.target.empty() || stored.stream.name.empty()) continue;
    const Json state = planned.contains(stored.stream) ? Json() : current_.of(stored.stream);
    if (state != stored.state) advance(store, stored, current_.kind, state, run_id);
  }
}

void RunState::save_absences(StateStore& store) {
  if (current_.kind != StateKind::global || !has_moved_) return;
  std::set<const StateRow*> planned;
  for (const LoadPlan& plan : plans_) planned.insert(&row(plan));
  for (auto& [key, stored] : rows_) {
    if (stored.target.empty() || stored.state.is_null() || planned.contains(&stored)) continue;
    if (std::exchange(stored.left_behind, true)) continue;
    advance(store, stored, stored.kind, Json(stored.state), std::string(stored.run_id));
  }
}

Inspection inspect_connection(const std::vector<StateRow>& rows,
                              const std::vector<StreamLayout>& layouts,
                              const std::string& connection) {
  std::map<std::string, const StreamLayout*> loaded;
  for (const StreamLayout& layout : layouts) {
    if (layout.connection == connection && layout.settings) loaded[layout.target.label()] = &layout;
  }
  Inspection inspection;
  // The rows are oldest first, so a stream that has had several tables shows its latest.
  std::map<StreamId, const StateRow*> latest;
  for (const StateRow& row : rows) {
    take_up(inspection.state, row);
    if (row.stream.name.empty()) inspection.shared_state_version = row.version;
    if (!row.target.empty()) latest[row.stream] = &row;
  }
  for (const auto& [stream, row] : latest) {
    Inspection::Stream& entry = inspection.streams.emplace_back(
        Inspection::Stream{stream, row->version, row->run_id, Json::array()});
    const StreamLayout* const layout = loaded[row->target];
    if (layout == nullptr || !layout->settings) continue;
    entry.fields = layout->settings->choice.to_json();
    entry.cursor = layout->settings->cursor;
    for (const TableLayout& table : layout->tables) entry.tables.push_back(table.to_json());
  }
  return inspection;
}

}  // namespace culvert
