#include "orchestrator/wire/singer_plugin.hpp"

#include <algorithm>

#include "orchestrator/events/log.hpp"
#include "orchestrator/process/private_folder.hpp"

namespace culvert::orchestrator {
namespace {

/// A plugin that prints more is ignoring its arguments and syncing.
constexpr std::size_t max_answer_bytes = std::size_t{4} << 20;

/// What the plugin prints when run with `arguments`; empty if it fails.
std::string ask(const WireContext& context, const std::vector<std::string>& arguments) {
  const PrivateFolder folder;
  ChildProcess child(
      launch_for(context.launcher, context.endpoint, context.connection, arguments, folder.path()),
      [](std::string_view line) { log(LogLevel::debug, line); }, folder.path());
  child.close_input();
  std::string answer;
  const auto deadline = Clock::now() + context.connection.idle_timeout;
  while (answer.size() < max_answer_bytes && Clock::now() < deadline) {
    child.pump();
    while (const auto line = child.next_line()) answer.append(*line).push_back('\n');
    if (const auto status = child.finished()) return status->success() ? answer : "";
    wait_for_events();
  }
  return "";
}

}  // namespace

SingerPlugin::SingerPlugin(const WireContext& context)
    : about_(Json::try_parse(ask(context, {"--about", "--format", "json"})).value_or(Json())) {
  if (!about_["settings"].is_object()) help_ = ask(context, {"--help"});
}

Json SingerPlugin::spec() const {
  const Json& settings = about_["settings"];
  return Json::object({{"connectionSpecification",
                        settings.is_object() ? settings : Json::object({{"type", "object"}})}});
}

bool SingerPlugin::has_capability(std::string_view name) const {
  return std::ranges::count(about_["capabilities"].texts(), name) > 0;
}

bool SingerPlugin::accepts(std::string_view option) const {
  if (help_.find("--config") == std::string::npos) return option != "--properties";
  return help_.find(option) != std::string::npos;
}

}  // namespace culvert::orchestrator
