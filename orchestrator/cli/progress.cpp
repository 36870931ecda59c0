#include "orchestrator/cli/progress.hpp"

#include <unistd.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "orchestrator/cli/log_printer.hpp"

namespace culvert::orchestrator {
namespace {

using namespace std::chrono_literals;

constexpr auto redraw_interval = 200ms;
constexpr auto event_interval = 1s;
constexpr auto log_interval = 10s;
/// More would push the log off the screen.
constexpr std::size_t max_stream_lines = 20;
/// The share of a rate that comes from the latest interval.
constexpr double rate_smoothing = 0.3;

// From the first to appear as the terminal widens to the last.
constexpr std::size_t rows_width = 12;
constexpr std::size_t phase_width = 12;
constexpr std::size_t rate_width = 13;
constexpr std::size_t bytes_width = 10;
constexpr std::size_t bar_width = 19;
constexpr std::size_t min_name_width = 14;

std::string bar(const StreamReport& stream) {
  if (stream.phase != Phase::reading || stream.estimate.value_or(0) <= 0) return "";
  // It is only an estimate, so the bar never claims the end.
  const double share =
      std::min(static_cast<double>(stream.records) / static_cast<double>(*stream.estimate), 0.99);
  return fmt::format("  [{:<10}] {:3}%",
                     std::string(static_cast<std::size_t>(std::lround(share * 10)), '#'),
                     static_cast<int>(share * 100));
}

std::string rate_text(double rate) { return format_count(static_cast<std::int64_t>(rate)) + "/s"; }

std::string stream_line(const StreamReport& stream, double rate, std::size_t name_width,
                        std::size_t width) {
  std::size_t room = width - std::min(width, std::min(name_width, min_name_width) + rows_width);
  const auto fits = [&](std::size_t needed) {
    const bool enough = room >= needed;
    room = enough ? room - needed : 0;
    return enough;
  };
  const bool with_phase = fits(phase_width);
  const bool with_rate = fits(rate_width);
  const bool with_bytes = fits(bytes_width);
  const bool with_bar = fits(bar_width);
  const bool begun = stream.phase != Phase::waiting;
  std::string line =
      fit_width_keeping_end(stream.id.label(), std::min(name_width, min_name_width + room));
  line += fmt::format("{:>{}}", begun ? format_count(stream.records) : "", rows_width);
  if (with_rate) {
    line +=
        fmt::format("{:>{}}", stream.phase == Phase::reading ? rate_text(rate) : "", rate_width);
  }
  if (with_bytes)
    line += fmt::format("{:>{}}", begun ? format_bytes(stream.bytes) : "", bytes_width);
  if (with_phase) line += fmt::format("  {:<{}}", phase_names[stream.phase], phase_width - 2);
  return with_bar ? line + bar(stream) : line;
}

std::string total_line(const RunReport& report, double rate, std::chrono::milliseconds elapsed) {
  std::int64_t bytes = 0;
  std::size_t read = 0;
  bool committing = false;
  for (const StreamReport& stream : report.streams) {
    bytes += stream.bytes;
    read += stream.phase > Phase::reading ? 1 : 0;
    committing = committing || stream.phase == Phase::committing;
  }
  return fmt::format("{}: {}, {}, {}, {} of {} read", format_duration(elapsed),
                     format_count(report.records(), "row"),
                     committing ? "committing" : rate_text(rate), format_bytes(bytes), read,
                     format_count(std::ssize(report.streams), "stream"));
}

/// In the catalog's order, so that lines do not jump about.
std::vector<std::size_t> streams_to_show(const RunReport& report, const std::vector<double>& rates,
                                         std::size_t count) {
  std::vector<std::size_t> indexes(report.streams.size());
  std::iota(indexes.begin(), indexes.end(), 0);
  std::ranges::stable_sort(indexes, {}, [&](std::size_t index) {
    const Phase phase = report.streams[index].phase;
    if (phase == Phase::reading) return rates[index] >= 1 ? 0 : 2;
    return phase == Phase::failed ? 1 : phase == Phase::waiting ? 3 : 4;
  });
  indexes.resize(std::min(indexes.size(), count));
  std::ranges::sort(indexes);
  return indexes;
}

Json progress_event(const RunReport& report) {
  Json streams = Json::array();
  for (const StreamReport& stream : report.streams) {
    streams.push_back(stream_json(stream.id)
                          .set("phase", phase_names[stream.phase])
                          .set("records", stream.records)
                          .set("bytes", stream.bytes)
                          .set("estimate", stream.estimate));
  }
  return Json::object({{"event", "progress"}, {"streams", streams}});
}

}  // namespace

std::vector<std::string> progress_lines(const RunReport& report, const std::vector<double>& rates,
                                        std::chrono::milliseconds elapsed, TerminalSize size) {
  // The last column would wrap on some terminals, and the last row holds the cursor.
  const std::size_t width = size.columns - 1;
  const std::size_t room = std::min(std::max<std::size_t>(size.rows, 3) - 3, max_stream_lines);
  std::size_t name_width = 0;
  for (const StreamReport& stream : report.streams) {
    name_width = std::max(name_width, display_width(stream.id.label()));
  }
  std::vector<std::string> lines;
  for (const std::size_t index : streams_to_show(report, rates, room)) {
    lines.push_back(stream_line(report.streams[index], rates[index], name_width, width));
  }
  if (room > 0 && report.streams.size() > room) {
    lines.push_back(fmt::format("and {} more", report.streams.size() - room));
  }
  lines.push_back(total_line(report, std::accumulate(rates.begin(), rates.end(), 0.0), elapsed));
  for (std::string& line : lines) {
    line = fit_width(line, width);
    line.erase(line.find_last_not_of(' ') + 1);
  }
  return lines;
}

Progress::~Progress() { show_live_lines({}); }

void Progress::measure_rates(const RunReport& report, Clock::duration interval) {
  records_.resize(report.streams.size());
  rates_.resize(report.streams.size());
  const double seconds = std::chrono::duration<double>(interval).count();
  for (std::size_t i = 0; i < records_.size(); ++i) {
    const std::int64_t before = std::exchange(records_[i], report.streams[i].records);
    const double rate =
        static_cast<double>(std::max<std::int64_t>(records_[i] - before, 0)) / seconds;
    const bool smooth = before > 0 && interval < log_interval;
    rates_[i] = smooth ? rate_smoothing * rate + (1 - rate_smoothing) * rates_[i] : rate;
  }
}

void Progress::update(const RunReport& report) {
  const Clock::duration since = Clock::now() - shown_;
  if (since < redraw_interval) return;
  if (can_show_live_lines() || since >= (logs_json() ? event_interval : log_interval)) show(report);
}

void Progress::finish(const RunReport& report) {
  if (logs_json() && !report.streams.empty()) show(report);
}

void Progress::show(const RunReport& report) {
  const Clock::time_point now = Clock::now();
  measure_rates(report, now - std::exchange(shown_, now));
  const auto elapsed = std::chrono::floor<std::chrono::milliseconds>(now - started_);
  if (can_show_live_lines()) {
    show_live_lines(progress_lines(report, rates_, elapsed,
                                   terminal_size(STDERR_FILENO).value_or(TerminalSize())));
  } else {
    log(LogLevel::info,
        total_line(report, std::accumulate(rates_.begin(), rates_.end(), 0.0), elapsed), "",
        progress_event(report));
  }
}

}  // namespace culvert::orchestrator
