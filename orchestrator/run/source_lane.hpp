#pragma once

#include <optional>
#include <set>
#include <string>
#include <vector>

#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

/// One process of a run's source, and the streams that it was asked to read.
class SourceLane {
 public:
  SourceLane(Pipeline& pipeline, const SyncPlan& plan, const Request& read);

  ConnectorProcess& process() { return process_; }
  /// As ConnectorProcess::next(), but it skims the records that need no scan.
  const Message* next() { return process_.next(known_record_); }

  /// The index in the plan of the last record's stream. Empty if the record is to be dropped.
  std::optional<std::size_t> stream_of(const Message& record);
  /// Some sources also speak of streams that they were not asked for, such as a stream's parent.
  /// That must not mix with what the lane that reads those says.
  bool is_for_another_lane(const StreamId& stream) const;
  /// The streams of other lanes of which it has sent records, by their indexes in the plan.
  const std::set<std::size_t>& trespasses() const { return trespasses_; }

 private:
  void select_stream(StreamId stream);

  Pipeline& pipeline_;
  const SyncPlan& plan_;
  std::vector<bool> reads_;  ///< For each stream of the plan.
  std::set<std::size_t> trespasses_;
  ConnectorProcess process_;

  /// Records come in runs of one stream, so the last lookup usually serves.
  StreamId last_stream_;
  std::optional<std::size_t> last_index_;
  std::string known_record_;  ///< How that stream's records start, if they need no scan.
};

}  // namespace culvert::orchestrator
