#include "orchestrator/run/run_report.hpp"

#include <algorithm>

#include "orchestrator/events/log.hpp"
#include "orchestrator/process/event_loop.hpp"

namespace culvert::orchestrator {
namespace {

Json message_of(const std::optional<Error>& error) {
  return error ? Json(secrets().mask(error->what())) : Json();
}

Json report_json(const StreamReport& stream) {
  const auto count = [&](std::int64_t value) { return stream.counted ? Json(value) : Json(); };
  const char* const status = stream.phase == Phase::done ? "succeeded"
                             : stream.committed          ? "partial"
                                                         : "failed";
  Json json = stream_json(stream.id);
  json.merge(Json::object(
      {{"records", stream.records},
       {"bytes", stream.bytes},
       {"changed_values", stream.changed_values},
       {"skipped", stream.skipped},
       {"skipped_file", stream.skipped_file.empty() ? Json() : Json(stream.skipped_file)},
       {"inserted", count(stream.inserted)},
       {"updated", count(stream.updated)},
       {"deleted", count(stream.deleted)},
       {"tables", stream.tables},
       {"status", status},
       {"error", message_of(stream.error)}}));
  return json;
}

StreamReport combined(const StreamReport& earlier, StreamReport later) {
  if (!earlier.committed) return later;
  later.committed = true;
  later.counted = later.counted || earlier.counted;
  later.records += earlier.records;
  later.bytes += earlier.bytes;
  later.inserted += earlier.inserted;
  later.updated += earlier.updated;
  later.deleted += earlier.deleted;
  later.changed_values += earlier.changed_values;
  later.skipped += earlier.skipped;
  if (later.skipped_file.empty()) later.skipped_file = earlier.skipped_file;
  if (later.tables.empty()) later.tables = earlier.tables;
  return later;
}

int exit_code_for(const Error& error) {
  switch (error.kind()) {
    case ErrorKind::configuration: return exit_usage;
    case ErrorKind::locked: return exit_locked;
    case ErrorKind::commit_unknown: return exit_partial;
    default: return exit_failed;
  }
}

}  // namespace

Json stream_json(const StreamId& stream) {
  return Json::object(
      {{"name", stream.name}, {"namespace", stream.space.empty() ? Json() : Json(stream.space)}});
}

RunReport failed_report(const std::exception& exception) {
  const auto* const interruption = dynamic_cast<const Interrupted*>(&exception);
  return {.error = as_error(exception),
          .signal = interruption != nullptr ? interruption->signal : 0};
}

bool RunReport::committed() const { return std::ranges::any_of(streams, &StreamReport::committed); }

std::int64_t RunReport::records() const {
  std::int64_t total = 0;
  for (const StreamReport& stream : streams) total += stream.records;
  return total;
}

int RunReport::exit_code() const {
  if (signal != 0) return exit_signal + signal;
  if (!error) return exit_done;
  if (commit_unknown || committed()) return exit_partial;
  const int code = exit_code_for(*error);
  return code == exit_usage && records() > 0 ? exit_failed : code;
}

void RunReport::add_attempt(const RunReport& attempt) {
  error = attempt.error;
  signal = attempt.signal;
  commit_unknown = attempt.commit_unknown;
  if (attempt.retained_log_bytes) retained_log_bytes = attempt.retained_log_bytes;
  for (const StreamReport& stream : attempt.streams) {
    const auto earlier = std::ranges::find(streams, stream.id, &StreamReport::id);
    if (earlier == streams.end()) {
      streams.push_back(stream);
    } else {
      *earlier = combined(*earlier, stream);
    }
  }
}

Json RunReport::to_json() const {
  const int code = exit_code();
  const char* const status = code == exit_done      ? "succeeded"
                             : code == exit_partial ? "partial"
                             : code > exit_signal   ? "interrupted"
                                                    : "failed";
  Json list = Json::array();
  for (const StreamReport& stream : streams) list.push_back(report_json(stream));
  return Json::object({{"status", status}, {"streams", list}, {"error", message_of(error)}});
}

Json RunReport::to_sync_json() const {
  const std::int64_t millis = duration.count();
  return to_json()
      .set("connection", connection)
      .set("run_id", run_id)
      .set("started_at", to_string(from_epoch_millis(started_at_millis)))
      .set("seconds", Json::number(fmt::format("{}.{:03}", millis / 1000, millis % 1000)))
      .set("warnings", warnings)
      .set("schema_changes", schema_changes)
      .set("retained_log_bytes", retained_log_bytes)
      .set("selection", selection);
}

}  // namespace culvert::orchestrator
