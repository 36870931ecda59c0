#include "orchestrator/run/source_lane.hpp"

#include <utility>

namespace culvert::orchestrator {
namespace {

/// Sources on the Faros CDK send these while they have nothing else to say.
bool is_heartbeat(const RecordView& record) {
  return record.fields.size() == 1 && record.fields[0].key.text == R"("__faros_heartbeat")";
}

}  // namespace

SourceLane::SourceLane(Pipeline& pipeline, const SyncPlan& plan, const Request& read)
    : pipeline_(pipeline),
      plan_(plan),
      reads_(plan.streams().size()),
      process_(pipeline.source(), read) {
  for (const ConfiguredStream& stream : read.catalog.streams)
    reads_[*plan.find(stream.id())] = true;
}

std::optional<std::size_t> SourceLane::stream_of(const Message& record) {
  if (record.skimmed) return last_index_;
  const RecordView& view = process_.record();
  if (is_heartbeat(view)) return std::nullopt;
  if (!view.belongs_to(last_stream_)) select_stream(view.stream_id());
  return last_index_;
}

bool SourceLane::is_for_another_lane(const StreamId& stream) const {
  const auto index = plan_.find(stream);
  return index && !reads_[*index];
}

void SourceLane::select_stream(StreamId stream) {
  last_stream_ = std::move(stream);
  last_index_ = plan_.find(last_stream_);
  if (!last_index_ && !plan_.skips(last_stream_)) {
    throw Error(ErrorKind::protocol,
                "{}: it sent a record of stream '{}', which its `discover` does not list",
                pipeline_.source().label(), last_stream_.label());
  }
  if (is_for_another_lane(last_stream_)) trespasses_.insert(*std::exchange(last_index_, {}));
  // Scanning is most of the relay's work. Between two bundled connectors it can be spared: the
  // source starts every record alike, and the destination checks each one as it parses it.
  const Connection& connection = pipeline_.connection();
  const bool skims = connection.source.kind == ConnectorKind::bundled &&
                     connection.destination.kind == ConnectorKind::bundled && last_index_ &&
                     plan_.streams()[*last_index_].transform.changes_nothing() && !plan_.limit();
  known_record_ = skims ? record_prefix(last_stream_, 0) : "";
  if (skims) known_record_.resize(known_record_.rfind("0,"));
}

}  // namespace culvert::orchestrator
