#include "orchestrator/launch/virtualenv.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <cctype>
#include <deque>
#include <filesystem>

#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/process/child_process.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

/// Written last, so its presence means that the install finished.
constexpr const char* receipt_file = "culvert-install.json";
constexpr std::size_t shown_error_lines = 12;

/// "airbyte-source-faker", or "package" for a path or URL, which may hold a password.
std::string package_name(const std::string& requirement) {
  const auto end = std::ranges::find_if(requirement, [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '-' && c != '_' && c != '.';
  });
  const bool is_location = end != requirement.end() && (*end == '/' || *end == ':' || *end == '+');
  const std::string name(requirement.begin(), end);
  return is_location || name.empty() || name[0] == '.' ? "package" : name;
}

FileDescriptor take_turn(const std::string& lock_path, const std::string& requirement) {
  FileDescriptor lock = FileDescriptor::open(lock_path, O_RDONLY | O_CREAT);
  for (bool first = true; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0; first = false) {
    if (errno != EWOULDBLOCK) throw errno_error("cannot lock " + lock_path);
    if (first) log(LogLevel::info, "waiting for another run that is installing " + requirement);
    pause_for(std::chrono::milliseconds(200));
  }
  return lock;
}

/// The programs of the package that pip was asked for, as opposed to those of its dependencies.
std::vector<std::string> requested_programs(const fs::path& virtualenv) {
  constexpr std::string_view prefix = "../../../bin/";
  std::vector<std::string> programs;
  for (const fs::directory_entry& version : fs::directory_iterator(virtualenv / "lib")) {
    std::error_code not_python;
    for (const fs::directory_entry& package :
         fs::directory_iterator(version.path() / "site-packages", not_python)) {
      const std::string name = package.path().filename();
      if (!name.ends_with(".dist-info") || name.starts_with("pip-")) continue;
      if (!fs::exists(package.path() / "REQUESTED")) continue;
      for (const std::string& line : split(read_file(package.path() / "RECORD"), '\n')) {
        if (!line.starts_with(prefix)) continue;
        const std::string program = split(line.substr(prefix.size()), ',').at(0);
        if (program.find('/') == std::string::npos) programs.push_back(program);
      }
    }
  }
  std::ranges::sort(programs);
  return programs;
}

std::string choose_program(const fs::path& virtualenv, const std::vector<std::string>& programs,
                           const std::string& requirement, Role role) {
  const auto only = [&](const auto& fits) {
    return std::ranges::count_if(programs, fits) == 1 ? &*std::ranges::find_if(programs, fits)
                                                      : nullptr;
  };
  const std::string* program = only([](const std::string&) { return true; });
  if (program == nullptr) {
    program = only([&](const std::string& name) {
      return role == Role::source ? name.starts_with("source-") || name.starts_with("tap-")
                                  : name.starts_with("destination-") || name.starts_with("target-");
    });
  }
  if (program == nullptr) {
    program =
        only([&](const std::string& name) { return package_name(requirement).ends_with(name); });
  }
  if (program != nullptr) return virtualenv / "bin" / *program;
  if (programs.empty()) {
    throw Error(ErrorKind::configuration, "{} is not a connector: it installs no program",
                requirement);
  }
  throw Error(ErrorKind::configuration,
              "{} installs several programs: {}. Name the {} with `command:`; they are in {}",
              requirement, join(programs, ", "), role_names[role], (virtualenv / "bin").string());
}

class Installer {
 public:
  Installer(std::string requirement, const Endpoint& endpoint, std::string folder)
      : requirement_(std::move(requirement)), endpoint_(endpoint), folder_(std::move(folder)) {}

  void install(const std::string& python_name, const fs::path& virtualenv) {
    const auto python = find_on_path(python_name);
    if (!python) {
      throw Error(ErrorKind::configuration,
                  "{} needs Python, and there is no program '{}'. Install it, or name another in "
                  "CULVERT_PYTHON",
                  requirement_, python_name);
    }
    log(LogLevel::info, fmt::format("installing {} into {}", requirement_, virtualenv.string()));
    const auto start = Clock::now();
    run({*python, "-m", "venv", virtualenv}, "On Debian and Ubuntu, install python3-venv");
    run({virtualenv / "bin/python", "-m", "pip", "install", "--no-input",
         "--disable-pip-version-check", "--progress-bar=off", requirement_},
        "Check the name and version; CULVERT_PYTHON can name another version of Python");
    // The receipt must not reach the disk before the files that it vouches for.
    ::syncfs(FileDescriptor::open(virtualenv, O_RDONLY).get());
    const auto elapsed =
        std::chrono::duration_cast<std::chrono::milliseconds>(Clock::now() - start);
    log(LogLevel::info, fmt::format("installed {} in {}", requirement_, format_duration(elapsed)));
  }

 private:
  void run(std::vector<std::string> argv, std::string_view remedy) {
    std::deque<std::string> last_lines;
    const auto on_line = [&](std::string_view line) {
      show_progress(line);
      if (!trim(line).empty()) last_lines.push_back(abbreviated(secrets().mask(line), 400));
      if (last_lines.size() > shown_error_lines) last_lines.pop_front();
    };
    const ExitStatus status = run_program(
        {.argv = std::move(argv), .environment = endpoint_.environment, .directory = folder_},
        on_line, on_line);
    if (status.success()) return;
    throw Error(ErrorKind::configuration, "cannot install {}. {}. The installer {} after:\n  {}",
                requirement_, remedy, status.describe(),
                join({last_lines.begin(), last_lines.end()}, "\n  "));
  }

  void show_progress(std::string_view line) {
    constexpr int packages_per_report = 20;
    log(LogLevel::debug, line, "pip");
    if (line.starts_with("Collecting ") && ++packages_ % packages_per_report == 0) {
      log(LogLevel::info, fmt::format("found {} packages so far", packages_), "pip");
    } else if (line.starts_with("Installing collected packages")) {
      log(LogLevel::info, "unpacking " + format_count(std::ranges::count(line, ',') + 1, "package"),
          "pip");
    }
  }

  std::string requirement_;
  const Endpoint& endpoint_;
  std::string folder_;
  int packages_ = 0;
};

/// A virtualenv names its own place and its Python, so it does not survive the move of either.
bool is_usable(const fs::path& virtualenv) {
  const fs::path receipt = virtualenv / receipt_file;
  return fs::exists(receipt) && fs::exists(virtualenv / "bin/python") &&
         read_json_file(receipt)["path"].text() == virtualenv;
}

}  // namespace

std::string install_from_pypi(const std::string& requirement, const Endpoint& endpoint,
                              const std::string& folder, Home& home) {
  if (requirement.starts_with('-')) {
    throw Error(ErrorKind::configuration,
                "`pypi:` takes one requirement. Give pip's options as PIP_* variables in `env:`");
  }
  const std::string python = find_variable(endpoint, "CULVERT_PYTHON").value_or("python3");
  // Connections may share a home, and a relative path means something else to each.
  std::error_code no_such_path;
  const bool is_local = fs::exists(fs::path(folder) / requirement, no_such_path);
  const std::string identity = join({requirement, python, is_local ? folder : ""}, "\n");
  const fs::path virtualenv =
      fs::canonical(home.folder("venvs")) /
      fmt::format("{}-{}", package_name(requirement), md5_hex(identity).substr(0, 8));

  if (!is_usable(virtualenv)) {
    const FileDescriptor lock = take_turn(virtualenv.string() + ".lock", requirement);
    if (!is_usable(virtualenv)) {
      fs::remove_all(virtualenv);
      try {
        Installer(requirement, endpoint, folder).install(python, virtualenv);
      } catch (const std::exception&) {
        std::error_code removed_next_time;
        fs::remove_all(virtualenv, removed_next_time);
        throw;
      }
      const Json receipt = Json::object(
          {{"path", virtualenv.string()}, {"programs", requested_programs(virtualenv)}});
      replace_file(virtualenv / receipt_file, receipt.dump());
    }
  }
  return choose_program(virtualenv, read_json_file(virtualenv / receipt_file)["programs"].texts(),
                        requirement, endpoint.role);
}

}  // namespace culvert::orchestrator
