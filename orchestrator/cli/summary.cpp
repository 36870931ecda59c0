#include "orchestrator/cli/summary.hpp"

#include <algorithm>

#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/events/log.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::string stream_table(const RunReport& report) {
  Table table({"STREAM", "STATUS", ">READ", ">INSERTED", ">UPDATED", ">DELETED", ">CHANGED VALUES",
               "TABLES"});
  for (const StreamReport& stream : report.streams) {
    const auto count = [&](std::int64_t value) {
      return stream.counted ? format_count(value) : "";
    };
    const char* const status = stream.phase == Phase::done ? "done"
                               : stream.committed          ? "partial"
                                                           : "failed";
    table.add({stream.id.label(), report.error ? status : "", format_count(stream.records),
               count(stream.inserted), count(stream.updated), count(stream.deleted),
               stream.changed_values > 0 ? count(stream.changed_values) : "",
               first_few(stream.tables)});
  }
  return table.render();
}

}  // namespace

std::string summary(const RunReport& report) {
  if (report.streams.empty()) return "";
  if (report.commit_unknown) return "The commit may or may not have happened.\n";
  if (report.error && !report.committed()) return "";
  std::int64_t bytes = 0;
  std::int64_t changed = 0;
  for (const StreamReport& stream : report.streams) {
    bytes += stream.bytes;
    changed += stream.changed_values;
  }
  std::string text = stream_table(report) + '\n';
  if (report.error) {
    text += fmt::format("Part was committed; {} of {} finished.\n",
                        std::ranges::count(report.streams, Phase::done, &StreamReport::phase),
                        format_count(std::ssize(report.streams), "stream"));
  } else {
    text += fmt::format("Synced {} ({}) of {} in {}.\n", format_count(report.records(), "row"),
                        format_bytes(bytes), format_count(std::ssize(report.streams), "stream"),
                        format_duration(report.duration));
  }
  if (changed > 0) {
    text += fmt::format("{} could not be stored as sent; the column _airbyte_meta says how.\n",
                        format_count(changed, "value"));
  }
  for (const StreamReport& stream : report.streams) {
    if (stream.skipped == 0) continue;
    text += fmt::format("Skipped {} of {}; see {}\n", format_count(stream.skipped, "row"),
                        printable(stream.id.label()), stream.skipped_file);
  }
  if (const std::int64_t count = std::ssize(report.warnings.items()); count > 0) {
    text += fmt::format("See the {} in the log.\n", format_count(count, "warning"));
  }
  return text;
}

std::string summary_line(const RunReport& report) {
  if (report.error && !report.committed()) return "";
  std::vector<std::string> streams;
  for (const StreamReport& stream : report.streams) {
    if (stream.records > 0)
      streams.push_back(stream.id.label() + " " + format_count(stream.records));
  }
  return printable(fmt::format("{}  Synced {} in {}{}{}", format_time(report.started_at_millis),
                               format_count(report.records(), "row"),
                               format_duration(report.duration), streams.empty() ? "" : ": ",
                               first_few(streams))) +
         '\n';
}

void log_errors(const RunReport& report) {
  const std::string_view first = report.error->what();
  log(LogLevel::error, first);
  for (const StreamReport& stream : report.streams) {
    if (stream.error && stream.error->what() != first) log(LogLevel::error, stream.error->what());
  }
}

}  // namespace culvert::orchestrator
