#include "orchestrator/cli/log_printer.hpp"

#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <deque>
#include <map>
#include <utility>

#include <spdlog/logger.h>
#include <spdlog/sinks/ansicolor_sink.h>

#include "orchestrator/events/wording.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

constexpr std::array levels{spdlog::level::debug, spdlog::level::info, spdlog::level::warn,
                            spdlog::level::err};

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

bool is_capable_terminal() { return ::isatty(STDERR_FILENO) == 1 && variable("TERM") != "dumb"; }

struct Log {
  Log() {
    sink->set_color_mode(is_capable_terminal() && variable("NO_COLOR").empty()
                             ? spdlog::color_mode::always
                             : spdlog::color_mode::never);
    sink->set_color(spdlog::level::info, "");
    sink->set_color(spdlog::level::debug, sink->dark);
    sink->set_color(spdlog::level::warn, sink->yellow);
    sink->set_color(spdlog::level::err, sink->red);
    logger.set_level(spdlog::level::debug);
    logger.set_pattern("%^%v%$");
  }

  std::shared_ptr<spdlog::sinks::ansicolor_stderr_sink_st> sink =
      std::make_shared<spdlog::sinks::ansicolor_stderr_sink_st>();
  spdlog::logger logger{"culvert", sink};
  LogSettings settings;
  std::vector<std::string> live_lines;
  std::map<std::string, int, std::less<>> chatter_counts;  ///< By connector.
  std::deque<std::string> withheld;  ///< The last of the lines that were not shown.
};

Log& the_log() {
  static Log instance;
  return instance;
}

/// Overwrites the lines in place, in one write, because erasing them first would flicker.
void redraw(std::size_t shown, const std::vector<std::string>& lines) {
  if (shown == 0 && lines.empty()) return;
  std::string text = shown > 0 ? fmt::format("\r\x1b[{}A", shown) : "";
  for (const std::string& line : lines) text += line + "\x1b[K\n";
  std::fputs((text + "\x1b[J").c_str(), stderr);
}

std::string text_line(LogLevel level, const std::string& text, std::string_view origin) {
  const char* const label = level == LogLevel::error     ? "error: "
                            : level == LogLevel::warning ? "warning: "
                                                         : "";
  const std::string start = (origin.empty() ? "" : fmt::format("[{}] ", origin)) + label;
  if (level != LogLevel::debug) return printable(start + text);
  // A stack trace keeps its lines. They are indented, so that none can pass for a message.
  std::vector<std::string> lines;
  for (const std::string& line : split(start + text, '\n')) lines.push_back(printable(line));
  return join(lines, "\n  ");
}

/// Without braces, because the logger puts the time and the level in front.
std::string json_members(const std::string& text, std::string_view origin, const Json& details) {
  Json json = Json::object({{"origin", origin.empty() ? "culvert" : origin}, {"message", text}});
  json.merge(details);
  const std::string object = json.dump();
  return object.substr(1, object.size() - 2);
}

void print_line(LogLevel level, const std::string& line) {
  Log& state = the_log();
  redraw(state.live_lines.size(), {});
  state.logger.log(levels.at(static_cast<std::size_t>(level)), spdlog::string_view_t(line));
  redraw(0, state.live_lines);
}

/// A person sees a connector's first lines, and its last ones if the run fails.
void print_chatter(const std::string& line, std::string_view origin) {
  constexpr int first_lines = 5;
  constexpr std::size_t last_lines = 15;
  Log& state = the_log();
  int& count = state.chatter_counts[std::string(origin)];
  if (count < first_lines) return ++count, print_line(LogLevel::info, line);
  if (std::exchange(count, first_lines + 1) == first_lines) {
    print_line(LogLevel::info,
               text_line(LogLevel::info, "... (--verbose shows all its lines)", origin));
  }
  state.withheld.push_back(abbreviated(line, 1000));
  if (state.withheld.size() > last_lines) state.withheld.pop_front();
}

void print_event(const LogEvent& event) {
  Log& state = the_log();
  const std::string& code = event.details["code"].text();
  const std::string line =
      state.settings.json
          ? json_members(event.text, event.origin, event.details)
          : text_line(event.level, event.text + (code.empty() ? "" : " [" + code + "]"),
                      event.origin);
  if (event.is_chatter && !state.settings.json && state.settings.level != LogLevel::debug) {
    return print_chatter(line, event.origin);
  }
  if (event.level == LogLevel::error) {
    for (const std::string& earlier : std::exchange(state.withheld, {}))
      print_line(LogLevel::info, earlier);
  }
  print_line(event.level, line);
}

}  // namespace

void configure_log(const LogSettings& settings) {
  the_log().settings = settings;
  listen_to_log(settings.level, print_event);
  if (!settings.json) return;
  the_log().logger.set_pattern(R"({"time":"%Y-%m-%dT%H:%M:%S.%eZ","level":"%l",%v})",
                               spdlog::pattern_time_type::utc);
}

bool logs_json() { return the_log().settings.json; }

bool can_show_live_lines() {
  const LogSettings& settings = the_log().settings;
  return is_capable_terminal() && !settings.json && settings.level <= LogLevel::info;
}

void show_live_lines(std::vector<std::string> lines) {
  redraw(the_log().live_lines.size(), lines);
  the_log().live_lines = std::move(lines);
}

}  // namespace culvert::orchestrator
