#include "orchestrator/run/hooks.hpp"

#include <csignal>

#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/process/child_process.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// Returns false at the deadline.
bool await_exit(ChildProcess& child, Clock::duration limit, const LineHandler& on_line) {
  // What a hook leaves running may keep its output open, and is killed with its group.
  constexpr std::chrono::milliseconds last_output{200};
  for (auto deadline = Clock::now() + limit; Clock::now() < deadline; wait_for_events()) {
    child.pump();
    while (const auto line = child.next_line()) on_line(*line);
    if (child.finished()) break;
    if (child.exit_status()) deadline = std::min(deadline, Clock::now() + last_output);
  }
  return child.exit_status().has_value();
}

/// Throws an Error that says how it failed, or Interrupted.
void run_to_success(std::vector<std::string> arguments, const Connection& connection,
                    std::string_view name, const Json& result) {
  std::string last_line;
  const LineHandler on_line = [&](std::string_view line) {
    log(LogLevel::info, line, name);
    if (!trim(line).empty()) last_line = abbreviated(secrets().mask(trim(line)), 200);
  };
  arguments[0] = find_command(arguments[0], connection.folder);
  ChildProcess child({.argv = std::move(arguments), .directory = connection.folder}, on_line);
  child.input() = result.dump() + '\n';
  child.close_input();

  if (!await_exit(child, connection.hooks.timeout, on_line)) {
    child.signal(SIGTERM);
    await_exit(child, stop_grace, on_line);
    throw Error(ErrorKind::system,
                "it was stopped after {}. If it needs longer, raise `timeout` under `hooks`",
                format_duration(connection.hooks.timeout));
  }
  if (child.exit_status()->success()) return;
  throw Error(ErrorKind::system, "it {}{}{}", child.exit_status()->describe(),
              last_line.empty() ? "" : ": ", last_line);
}

}  // namespace

bool run_hook(Pipeline& pipeline, RunReport& report, HistoryEntry* history) {
  const Connection& connection = pipeline.connection();
  const std::vector<std::string>& arguments =
      report.error ? connection.hooks.on_failure : connection.hooks.on_success;
  const char* const name = report.error ? "on_failure" : "on_success";
  if (arguments.empty()) return true;
  try {
    run_to_success(arguments, connection, name, report.to_sync_json());
    return true;
  } catch (const std::exception& exception) {
    pipeline.warnings().add(
        WarningCode::hook_failed,
        fmt::format("the hook `{}` failed{}: {}", name,
                    report.error ? "" : ", although the run is committed", exception.what()));
    report.warnings = pipeline.warnings().to_json();
    if (history != nullptr) history->end(report.to_sync_json());
    return dynamic_cast<const Interrupted*>(&exception) == nullptr;
  }
}

}  // namespace culvert::orchestrator
