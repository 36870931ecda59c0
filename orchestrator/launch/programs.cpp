#include "orchestrator/launch/programs.hpp"

#include <unistd.h>

#include <cstdlib>
#include <filesystem>

#include "orchestrator/connection/bundled.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

std::vector<std::string> path_folders() {
  const char* const path = std::getenv("PATH");
  return split(path != nullptr ? path : "/usr/local/bin:/usr/bin:/bin", ':');
}

std::vector<std::string> own_folders() {
  std::vector<std::string> folders = path_folders();
  folders.insert(folders.begin(), fs::read_symlink("/proc/self/exe").parent_path());
  return folders;
}

std::optional<std::string> find_program(const std::string& name,
                                        const std::vector<std::string>& folders) {
  for (const std::string& folder : folders) {
    fs::path candidate = fs::absolute(fs::path(folder.empty() ? "." : folder) / name);
    if (::access(candidate.c_str(), X_OK) == 0 && !fs::is_directory(candidate)) return candidate;
  }
  return std::nullopt;
}

}  // namespace

std::optional<std::string> find_on_path(const std::string& name) {
  const bool bare = name.find('/') == std::string::npos;
  return find_program(name, bare ? path_folders() : std::vector<std::string>{"."});
}

std::string find_helper(const std::string& name) {
  if (const auto program = find_program(name, own_folders())) return *program;
  throw Error(ErrorKind::configuration, "{} is neither beside culvert nor on PATH. Install it too",
              name);
}

bool has_bundled(const std::string& name, Role role) {
  return find_program(fmt::format("culvert-{}-{}", role_names[role], name), own_folders())
      .has_value();
}

std::string find_bundled(const Endpoint& endpoint) {
  const std::string prefix = fmt::format("culvert-{}-", role_names[endpoint.role]);
  const std::vector<std::string> folders = own_folders();
  if (const auto program = find_program(prefix + endpoint.reference, folders)) return *program;

  for (const BundledConnector& database : bundled_databases()) {
    if (database.name != endpoint.reference) continue;
    if (endpoint.role == Role::source && !database.is_source) {
      throw Error(ErrorKind::configuration,
                  "{} can only be a destination. To read one, name a connector with airbyte:, "
                  "pypi:, image: "
                  "or command:",
                  database.description);
    }
    if (database.how_to_get.empty()) continue;
    throw Error(ErrorKind::configuration, "{}{} is not installed. {}", prefix, database.name,
                database.how_to_get);
  }

  std::vector<std::string> installed;
  for (const std::string& folder : folders) {
    std::error_code unreadable;
    for (const fs::directory_entry& entry : fs::directory_iterator(folder, unreadable)) {
      const std::string name = entry.path().filename();
      if (name.starts_with(prefix)) installed.push_back(name.substr(prefix.size()));
    }
  }
  throw Error(ErrorKind::configuration,
              "there is no {} connector '{}': {}{} is neither beside culvert nor on PATH.{}",
              role_names[endpoint.role], endpoint.reference, prefix, endpoint.reference,
              did_you_mean(endpoint.reference, installed));
}

std::string find_command(const std::string& name, const std::string& folder) {
  const fs::path local = fs::path(folder) / name;
  const bool bare = name.find('/') == std::string::npos;
  if (fs::is_regular_file(local)) return local;
  if (const auto program = bare ? find_on_path(name) : std::nullopt) return *program;
  throw Error(ErrorKind::configuration, "there is no program '{}' in {}{}{}", name, folder,
              bare ? " or on PATH" : "",
              name.find(' ') == std::string::npos
                  ? ""
                  : ". A command is never given to a shell: write its arguments as a list");
}

std::optional<std::string> find_variable(const Endpoint& endpoint, const std::string& name) {
  const auto own = endpoint.environment.find(name);
  const char* const value =
      own != endpoint.environment.end() ? own->second.c_str() : std::getenv(name.c_str());
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

}  // namespace culvert::orchestrator
