#include "orchestrator/registry/download.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/fetch/outcome.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/process/child_process.hpp"
#include "orchestrator/process/private_folder.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

/// Several times the size of Airbyte's whole registry.
constexpr std::int64_t max_bytes = std::int64_t{64} << 20;
constexpr int attempts = 3;

struct Fetched {
  FetchOutcome outcome;
  std::vector<std::string> lines;
  std::string reason;
};

Fetched run_helper(std::vector<std::string> arguments, const std::string& url = "") {
  arguments.insert(arguments.begin(), find_helper("culvert-fetch"));
  Fetched fetched{};
  const ExitStatus status = run_program(
      {.argv = std::move(arguments), .environment = {{"CULVERT_URL", url}}},
      [&](std::string_view line) { fetched.lines.emplace_back(line); },
      [&](std::string_view line) { fetched.reason += line; });
  const bool is_known = status.signal == 0 && status.code <= static_cast<int>(FetchOutcome::absent);
  fetched.outcome = is_known ? static_cast<FetchOutcome>(status.code) : FetchOutcome::refused;
  if (!is_known) fetched.reason += " (culvert-fetch " + status.describe() + ")";
  return fetched;
}

std::int64_t stall_seconds() {
  const char* const chosen = std::getenv("CULVERT_FETCH_TIMEOUT");
  if (chosen == nullptr || *chosen == '\0') return 30;
  if (const auto millis = parse_duration_millis(chosen))
    return std::max<std::int64_t>(*millis / 1000, 1);
  throw Error(ErrorKind::configuration, "CULVERT_FETCH_TIMEOUT must be a duration such as 30s");
}

}  // namespace

std::optional<std::string> download(const std::string& location) {
  if (!is_url(location)) {
    std::error_code absent;
    return std::filesystem::exists(location, absent) ? std::optional(read_file(location))
                                                     : std::nullopt;
  }
  const std::string shown = shown_location(location);
  log(LogLevel::debug, "fetching " + shown);
  const PrivateFolder folder;
  const std::string file = folder.path_of("download");
  for (int attempt = 1;; ++attempt) {
    const Fetched fetched = run_helper(
        {"get", file, std::to_string(max_bytes), std::to_string(stall_seconds())}, location);
    if (fetched.outcome == FetchOutcome::done) return read_file(file);
    if (fetched.outcome == FetchOutcome::absent) return std::nullopt;
    if (fetched.outcome == FetchOutcome::refused || attempt == attempts) {
      throw Error(ErrorKind::system,
                  "cannot fetch {}: {}. Check the network, and https_proxy if it needs a proxy",
                  shown, fetched.reason);
    }
    pause_for(std::chrono::milliseconds(500 * attempt));
  }
}

void require_safe_archive(const std::string& bytes, const std::string& location) {
  const auto refuse = [&](std::string_view reason) {
    throw Error(ErrorKind::protocol, "{} is refused, because {}. Tell those who publish it",
                location, reason);
  };
  PrivateFolder folder;
  folder.write("archive.zip", bytes);
  const Fetched listed = run_helper({"list", folder.path_of("archive.zip")});
  if (listed.outcome != FetchOutcome::done) refuse("it is no sound zip archive: " + listed.reason);
  std::int64_t size = 0;
  for (const std::string& line : listed.lines) {
    const std::vector<Json> entry = Json::parse(line).items();
    const std::string name = replace_all(entry.at(1).text(), "\\", "/");
    if (name.starts_with('/') || std::ranges::count(split(name, '/'), "..") > 0) {
      refuse(fmt::format("its entry '{}' leads out of it", abbreviated(name)));
    }
    size += std::clamp<std::int64_t>(entry[0].integer().value_or(0), 0, max_bytes);
    if (size >= max_bytes) refuse(fmt::format("it holds more than {} MiB", max_bytes >> 20));
  }
}

}  // namespace culvert::orchestrator
