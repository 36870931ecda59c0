#include "orchestrator/plan/sync_plan.hpp"

#include <algorithm>

#include "orchestrator/plan/field_names.hpp"
#include "orchestrator/plan/stream_plan.hpp"
#include "orchestrator/plan/stream_selection.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

void require_streams(const std::vector<SelectedStream>& selected, const Connection& connection) {
  if (!selected.empty()) return;
  if (connection.streams.empty()) {
    throw Error(ErrorKind::configuration,
                "the source offers no streams to sync. `culvert discover` lists those that must be "
                "named");
  }
  throw entry_error(connection.streams[0],
                    "no stream is selected. To sync all but some, add a \"*\": entry");
}

void require_separate_tables(const std::vector<PlannedStream>& streams) {
  std::map<StreamId, const PlannedStream*> owners;
  for (const PlannedStream& stream : streams) {
    const StreamOptions& options = stream.for_destination.options;
    const StreamId place{options.table.empty() ? stream.id().name : options.table,
                         options.schema.empty() ? stream.id().space : options.schema};
    const auto [owner, is_new] = owners.emplace(place, &stream);
    if (is_new) continue;
    throw Error(ErrorKind::configuration,
                "streams '{}' and '{}' would share the table '{}'. Give each its own `table:`",
                owner->second->id().label(), stream.id().label(), place.name);
  }
}

void warn_of_unselected_rows(const Stream& stream, const std::set<StreamId>& selected,
                             std::vector<Warning>& warnings) {
  std::vector<std::string> missing;
  for (const StreamId& other : stream.hints.more_rows_in) {
    if (!selected.contains(other)) missing.push_back(other.label());
  }
  if (missing.empty()) return;
  warnings.push_back(Warning::about(
      stream.id, WarningCode::inherited_rows,
      fmt::format("it lacks the rows of tables that inherit from it and are not selected: {}. "
                  "Select them too, or sync a view of it, which has all the rows",
                  some_of(missing))));
}

Refusal refusal_of(const SelectedStream& selected, const Error& error) {
  const StreamHints& hints = selected.stream->hints;
  const bool incremental = selected.settings.read == ReadMode::incremental;
  return {selected.stream->id, error,
          hints.problem.empty() && incremental ? hints.incremental_problem : hints.problem};
}

}  // namespace

SyncPlan::SyncPlan(const Connection& connection, const Catalog& discovered,
                   const Json& destination_spec, const SyncOptions& options,
                   const EarlierChoices& earlier, const Capabilities& source)
    : capabilities_(Capabilities::from_spec(destination_spec)),
      run_options_{.connection = connection.name,
                   .action = options.action,
                   .continue_on_error = connection.continue_on_error && !compares(options.action),
                   .ignore_state = options.full_refresh,
                   .strict = connection.strict,
                   .accept = connection.accept,
                   .jobs = options.limit ? 1 : connection.jobs,
                   .renamed_from = connection.renamed_from},
      commit_every_(compares(options.action) ? CommitInterval() : connection.commit_every),
      limit_(options.limit),
      following_(options.following) {
  if (connection.continue_on_error && !capabilities_.state) {
    throw Error(ErrorKind::configuration,
                "this destination cannot commit some streams and discard others. Remove "
                "`on_stream_error: continue`, and run the streams apart with --stream");
  }
  if (!connection.renamed_from.empty() && capabilities_.state && !capabilities_.upkeep) {
    throw Error(ErrorKind::configuration,
                "this destination holds the state, and cannot move it to a new name. Remove "
                "`renamed_from:`, and keep the old `name:`");
  }

  const auto selected = select_streams(connection, discovered, options.streams);
  require_streams(selected, connection);
  require_known_fields(selected, earlier);

  std::vector<StreamId> all;
  for (const SelectedStream& candidate : selected) all.push_back(candidate.stream->id);
  const std::vector<StreamId> wanted = narrow_streams(all, options.streams);
  narrowed_ = wanted.size() < all.size();
  for (const Stream& stream : discovered.streams) indexes_[stream.id] = std::nullopt;
  const std::set<StreamId> all_set(all.begin(), all.end());
  const std::set<StreamId> wanted_set(wanted.begin(), wanted.end());
  const PlanContext context{connection, destination_spec, source, options};
  for (const SelectedStream& candidate : selected) {
    const StreamId& id = candidate.stream->id;
    if (!wanted_set.contains(id) || options.done.contains(id)) continue;
    try {
      streams_.push_back(plan_stream(candidate, context, warnings_));
    } catch (const Error& error) {
      if (!run_options_.continue_on_error && !options.list_refusals) throw;
      refusals_.push_back(refusal_of(candidate, error));
      continue;
    }
    indexes_[id] = streams_.size() - 1;
    warn_of_unselected_rows(*candidate.stream, all_set, warnings_);
  }
  if (streams_.empty() && !refusals_.empty() && !options.list_refusals)
    throw Error(refusals_[0].error);
  require_separate_tables(streams_);

  std::map<std::string, std::vector<StreamId>> namesakes;
  for (const Stream& stream : discovered.streams) namesakes[stream.id.name].push_back(stream.id);
  for (auto& [name, ids] : namesakes) {
    if (ids.size() > 1) std::erase_if(ids, [&](const StreamId& id) { return skips(id); });
    if (ids.size() == 1) indexes_.try_emplace({name, ""}, indexes_.at(ids[0]));
  }
}

bool SyncPlan::has_incremental_stream() const {
  return std::ranges::any_of(streams_, &PlannedStream::incremental);
}

std::optional<std::size_t> SyncPlan::find(const StreamId& id) const {
  const auto found = indexes_.find(id);
  return found == indexes_.end() ? std::nullopt : found->second;
}

bool SyncPlan::skips(const StreamId& id) const { return indexes_.contains(id) && !find(id); }

ConfiguredCatalog SyncPlan::source_catalog() const {
  ConfiguredCatalog catalog{.options = run_options_};
  catalog.options.commits_early = commit_every_.duration || commit_every_.records;
  for (const PlannedStream& stream : streams_) catalog.streams.push_back(stream.for_source);
  return catalog;
}

ConfiguredCatalog SyncPlan::destination_catalog() const {
  ConfiguredCatalog catalog{.options = run_options_};
  for (const PlannedStream& stream : streams_) catalog.streams.push_back(stream.for_destination);
  return catalog;
}

SavedState SyncPlan::state_to_resume(SavedState saved) const {
  if (saved.is_shared()) require_whole_connection(saved.kind);
  if (run_options_.ignore_state || !has_incremental_stream()) return {};
  // Given its old state, a full refresh could resume at its end, read nothing and empty the table.
  std::erase_if(saved.streams, [&](const auto& entry) {
    const auto index = find(entry.first);
    return index ? !streams_[*index].incremental() : !saved.is_shared() && skips(entry.first);
  });
  return saved;
}

void SyncPlan::require_whole_connection(StateKind kind) const {
  if (compares(run_options_.action)) return;
  if (kind == StateKind::stream || !narrowed_ || !has_incremental_stream()) return;
  throw Error(ErrorKind::configuration,
              "the source keeps one {} state for all its streams, so they must run together. Leave "
              "out --stream",
              to_string(kind));
}

}  // namespace culvert::orchestrator
