#include "connectors/shared/extract/log/change_log.hpp"

#include <atomic>
#include <span>

#include "connectors/shared/extract/read.hpp"

namespace culvert::extract {
namespace {

/// Returns the number of rows.
std::int64_t read_snapshots(Lanes& lanes, std::span<LogStream*> streams, const Position& position) {
  std::vector<std::pair<const LogStream*, Slice>> parts;
  for (LogStream* stream : streams) {
    stream->begin_snapshot(position);
    const ConfiguredStream& configured = stream->configured();
    std::vector<Slice> slices =
        lanes.slices(configured, lanes.main().database.describe(configured));
    if (slices.empty()) slices.emplace_back();
    for (Slice& slice : slices) parts.emplace_back(stream, std::move(slice));
  }
  std::atomic<std::int64_t> rows = 0;
  lanes.run(parts.size(), [&](std::size_t part, const Lane& lane) {
    rows += parts[part].first->read_snapshot(lane, parts[part].second, position);
  });
  for (LogStream* stream : streams) stream->end_snapshot();
  return rows;
}

class Capture {
 public:
  Capture(ChangeLog& log, const ConfiguredCatalog& catalog, Emitter& out)
      : log_(log), options_(catalog.options), out_(out), streams_(log.streams()) {
    full_refreshes_.options.jobs = options_.jobs;
    for (const ConfiguredStream& stream : catalog.streams) {
      if (!stream.incremental()) full_refreshes_.streams.push_back(stream);
    }
  }

  void run() {
    log_.resume();
    send_status(StreamStatus::started);
    if (compares(options_.action)) {
      look_at_changes();
    } else if (!waiting().empty() || !catch_up()) {
      // The log itself can show that a table must be read again.
      catch_up_and_snapshot();
    }
    checkpoint();
    log_.close();
    send_status(StreamStatus::complete);
  }

 private:
  /// The streams that need a snapshot.
  std::vector<LogStream*> waiting() const {
    std::vector<LogStream*> streams = streams_;
    std::erase_if(streams, [](const LogStream* stream) { return !stream->needs_snapshot(); });
    return streams;
  }

  /// A comparison has read the tables already. It need only learn which the next sync will replace.
  void look_at_changes() {
    const Position end = log_.read_to_end([this] { checkpoint(); });
    for (const LogStream* stream : waiting())
      out_.send(Truncation{stream->id(), end.to_json()}.to_message());
  }

  /// Returns whether that was enough.
  bool catch_up() {
    log_.read_to_end([this] { checkpoint(); });
    if (!waiting().empty()) return false;
    if (full_refreshes_.streams.empty()) return true;
    Lanes lanes(log_.look_at(full_refreshes_), out_, options_);
    read_catalog(lanes, full_refreshes_, {});
    return true;
  }

  void catch_up_and_snapshot() {
    Lanes lanes(log_.take_snapshot(), out_, options_);
    const Position position = log_.read_to_snapshot([this] { checkpoint(); });
    std::vector<LogStream*> streams = waiting();
    // A checkpoint covers all streams, so it can stand only where none is half read.
    const std::size_t together = lanes.keeps_order() ? 1 : streams.size();
    std::int64_t uncovered_rows = 0;
    for (std::size_t first = 0; first < streams.size(); first += together) {
      uncovered_rows += read_snapshots(lanes, {&streams[first], together}, position);
      const bool is_last = first + together == streams.size();
      if (uncovered_rows < changes_between_checkpoints(streams_.size()) || is_last) continue;
      checkpoint();
      uncovered_rows = 0;
    }
    read_catalog(lanes, full_refreshes_, {});
  }

  void checkpoint() {
    Checkpoint checkpoint{StateKind::global, log_.shared_state()};
    // A null entry removes the saved state that this run was told to ignore.
    for (const LogStream* stream : streams_)
      checkpoint.streams[stream->id()] = stream->state_json();
    out_.checkpoint(checkpoint);
  }

  void send_status(StreamStatus status) {
    for (const LogStream* stream : streams_)
      out_.send(StatusTrace{stream->id(), status}.to_message());
  }

  ChangeLog& log_;
  const RunOptions& options_;
  Emitter& out_;
  std::vector<LogStream*> streams_;
  ConfiguredCatalog full_refreshes_;
};

}  // namespace

void capture_changes(ChangeLog& log, const ConfiguredCatalog& catalog, Emitter& out) {
  Capture(log, catalog, out).run();
}

}  // namespace culvert::extract
