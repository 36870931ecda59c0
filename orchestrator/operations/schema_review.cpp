#include "orchestrator/operations/schema_review.hpp"

#include <algorithm>

#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/plan/schema_changes.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

void review_schema(Pipeline& pipeline, const SyncPlan& plan, const SyncOptions& options,
                   const Inspection& stored, Json& differences) {
  std::map<StreamId, std::vector<std::string>> by_stream;
  for (const SchemaChange& change : find_schema_changes(plan, stored)) {
    by_stream[change.stream].push_back(change.describe());
    // An earlier attempt of the run may have found it.
    const Json json = change.to_json();
    if (std::ranges::count(differences.items(), json) == 0) differences.push_back(json);
  }
  if (by_stream.empty() || options.accepts_schema) return;
  std::vector<std::string> all;
  for (const auto& [stream, changes] : by_stream) {
    all.push_back(fmt::format("in stream '{}', {}", stream.label(), first_few(changes)));
    if (pipeline.connection().stops_at_schema_change) continue;
    pipeline.warnings().add(Warning::about(
        stream, WarningCode::schema_changed,
        fmt::format("the source's schema has changed: {}. To stop at such changes, set "
                    "`on_schema_change: fail`",
                    first_few(changes))));
  }
  if (!pipeline.connection().stops_at_schema_change) return;
  for (const auto& [stream, changes] : by_stream) {
    for (const std::string& change : changes)
      log(LogLevel::info, fmt::format("stream '{}': {}", stream.label(), change));
  }
  throw Error(
      ErrorKind::configuration,
      "the source's schema has changed: {}. Nothing was loaded. To go on, run `culvert sync "
      "--accept-schema`",
      abbreviated(join(all, "; "), 1000));
}

}  // namespace culvert::orchestrator
