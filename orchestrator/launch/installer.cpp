#include "orchestrator/launch/installer.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <algorithm>
#include <deque>
#include <filesystem>
#include <regex>

#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "orchestrator/launch/distribution.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/process/child_process.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t shown_error_lines = 8;
constexpr std::size_t examined_lines = 400;

/// uv does not read pip's settings, and would look for a private package in the public index.
bool is_pip_configured(const Endpoint& endpoint) {
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (std::string_view(*variable).starts_with("PIP_")) return true;
  }
  const auto is_pips = [](const auto& variable) { return variable.first.starts_with("PIP_"); };
  const fs::path home = find_variable(endpoint, "HOME").value_or("/");
  const fs::path settings = find_variable(endpoint, "XDG_CONFIG_HOME").value_or(home / ".config");
  const std::array<fs::path, 4> files{"/etc/pip.conf", "/etc/xdg/pip/pip.conf",
                                      home / ".pip/pip.conf", settings / "pip/pip.conf"};
  return std::ranges::any_of(endpoint.environment, is_pips) ||
         std::ranges::any_of(
             files, [](const fs::path& file) { return ::access(file.c_str(), F_OK) == 0; });
}

std::optional<std::string> find_uv(const Endpoint& endpoint) {
  const std::optional<std::string> chosen = find_variable(endpoint, "CULVERT_INSTALLER");
  if (chosen == "pip" || (!chosen && is_pip_configured(endpoint))) return std::nullopt;
  std::optional<std::string> uv = find_on_path("uv");
  if (!chosen || (chosen == "uv" && uv)) return uv;
  throw Error(ErrorKind::configuration, "CULVERT_INSTALLER must be pip, or uv if that is on PATH");
}

/// "git+https://host/repo.git@main#egg=x" with the commit in place of "main".
std::string at_commit(const std::string& requirement, const std::string& commit) {
  const std::size_t fragment = std::min(requirement.find('#'), requirement.size());
  const std::size_t path = requirement.find('/', requirement.find("://") + 3);
  const std::size_t end = std::min(requirement.find('@', path), fragment);
  return requirement.substr(0, end) + "@" + commit + requirement.substr(fragment);
}

/// The cause of a failure and its remedy, from the output of pip or uv. `name` is the package's.
std::string explain_install_failure(const std::string& output, const std::string& name) {
  std::smatch found;
  const auto shows = [&](const char* pattern) {
    return std::regex_search(output, found, std::regex(pattern));
  };
  constexpr const char* other_python = "Name another in CULVERT_PYTHON";
  if (shows("No space left")) return "the disk is full";
  if (shows("ensurepip"))
    return "Python cannot make virtualenvs. On Debian and Ubuntu, install python3-venv";
  if (shows("Cannot find command 'git'|Git executable not found"))
    return "it needs git. Install that";
  if (shows("CERTIFICATE_VERIFY_FAILED|invalid peer certificate")) {
    return "the index's certificate is not trusted. Name your authority's in PIP_CERT";
  }
  if (shows("git clone.* did not run|Git operation failed")) {
    return "its git repository cannot be cloned. Check the network, and your access to it";
  }
  if (shows("NewConnectionError|ProxyError|ConnectTimeout|ReadTimeout|error sending request")) {
    return "the package index cannot be reached. Check the network, the proxy or PIP_INDEX_URL";
  }
  if (shows("requires a different Python|does not satisfy Python")) {
    return fmt::format("it does not support this version of Python. {}", other_python);
  }
  if (shows(
          R"(No matching distribution found for (\S+)|there is no version of (\S+)|Because (\S+) was not found)")) {
    const std::string missing = found.str(1) + found.str(2) + found.str(3);
    if (!name.empty() && normalized_name(missing) != name) {
      return fmt::format(
          "it needs {}, which the index does not have for this Python. Name another "
          "version of that under `overrides:`",
          missing);
    }
    const std::size_t pin = missing.find("==");
    const std::string version =
        pin == std::string::npos ? "" : missing.substr(pin + 2) + " Requires-Python";
    if (output.find("require a different python version") != std::string::npos &&
        (output.find("from versions: none") != std::string::npos ||
         output.find(version) != std::string::npos)) {
      return fmt::format("it does not support this version of Python. {}", other_python);
    }
    return fmt::format("the index has no {}. Check the name and version", missing);
  }
  if (shows("ResolutionImpossible|No solution found")) {
    return "its requirements cannot all be met. Settle them under `overrides:`, or after a lock "
           "from "
           "another Python run `culvert install --upgrade`";
  }
  if (shows(R"(Failed building wheel for (\S+)|Failed to build `?([^\s`]+))")) {
    return fmt::format(
        "{} must be compiled, and that failed. Install a compiler and the headers that it "
        "needs, or choose a Python for which it has a wheel, in CULVERT_PYTHON",
        found.str(1) + found.str(2));
  }
  return "see the installer's words, or all of them with --verbose";
}

class Installer {
 public:
  Installer(const PythonPackage& package, const Endpoint& endpoint, std::string folder,
            fs::path path)
      : package_(package),
        endpoint_(endpoint),
        label_(join(package.arguments, " ")),
        folder_(std::move(folder)),
        path_(std::move(path)),
        uv_(find_uv(endpoint)) {}

  void install(const std::string& python_name) {
    const auto python = find_on_path(python_name);
    if (!python) {
      throw Error(ErrorKind::configuration,
                  "{} needs Python, and there is no program '{}'. Install it, or name another in "
                  "CULVERT_PYTHON",
                  label_, python_name);
    }
    log(LogLevel::info, fmt::format("installing {} into {}", label_, path_.string()));
    const auto start = Clock::now();
    uv_ ? run({*uv_, "venv", "--python", *python, path_}) : run({*python, "-m", "venv", path_});

    std::vector<std::string> wanted = package_.arguments;
    const std::string& commit = endpoint_.locked["commit"].text();
    const auto from_git = std::ranges::find_if(
        wanted, [](const std::string& each) { return each.find("git+") != std::string::npos; });
    if (from_git != wanted.end() && !commit.empty()) *from_git = at_commit(*from_git, commit);
    if (!endpoint_.overrides.empty()) wanted = install_without_dependencies(wanted);
    wanted.insert(wanted.end(), endpoint_.requirements.begin(), endpoint_.requirements.end());
    add(wanted, true);
    add(endpoint_.overrides, false);

    // The receipt must not reach the disk before the files that it vouches for.
    ::syncfs(FileDescriptor::open(path_, O_RDONLY).get());
    const auto elapsed = std::chrono::floor<std::chrono::milliseconds>(Clock::now() - start);
    log(LogLevel::info, fmt::format("installed {} in {}", label_, format_duration(elapsed)));
  }

 private:
  bool is_overridden(const std::string& requirement) const {
    return std::ranges::count(endpoint_.overrides, normalized_name(requirement), normalized_name) >
           0;
  }

  /// pip cannot override a requirement. So the package goes in alone, and we return what it needs
  /// but for the overridden. An override that comes last also replaces what those have brought.
  std::vector<std::string> install_without_dependencies(std::vector<std::string> arguments) {
    const std::vector<Distribution> before = distributions_in(path_);
    std::vector<std::string> extras;
    if (std::smatch found; std::regex_search(label_, found, std::regex(R"(\[([^\]]*)\])"))) {
      extras = split(replace_all(found.str(1), " ", ""), ',');
    }
    arguments.emplace_back("--no-deps");
    add(arguments, true);
    std::vector<std::string> needed;
    for (const Distribution& added : distributions_in(path_)) {
      if (std::ranges::count(before, added.name, &Distribution::name) > 0) continue;
      for (std::string requirement : added.requirements) {
        requirement = replace_all(requirement, "'", "\"");
        // Outside its package, a marker that names an extra is never true.
        for (const std::string& extra : extras) {
          requirement =
              replace_all(requirement, "extra == \"" + extra + '"', "python_version > \"0\"");
        }
        if (!is_overridden(requirement)) needed.push_back(std::move(requirement));
      }
    }
    return needed;
  }

  void add(const std::vector<std::string>& arguments, bool precedes_overrides) {
    if (arguments.empty()) return;
    const std::string python = path_ / "bin/python";
    std::vector<std::string> argv{python,
                                  "-m",
                                  "pip",
                                  "install",
                                  "--no-input",
                                  "--disable-pip-version-check",
                                  "--progress-bar=off"};
    if (uv_) argv = {*uv_, "pip", "install", "--python", python};
    std::vector<std::string> pins = endpoint_.locked["packages"].texts();
    std::erase_if(pins,
                  [&](const std::string& pin) { return precedes_overrides && is_overridden(pin); });
    if (!pins.empty()) {
      const std::string constraints = path_ / "constraints.txt";
      replace_file(constraints, join(pins, "\n"));
      argv.insert(argv.end(), {"--constraint", constraints});
    }
    argv.insert(argv.end(), arguments.begin(), arguments.end());
    run(std::move(argv));
  }

  void run(std::vector<std::string> argv) {
    std::deque<std::string> lines;
    const auto on_line = [&](std::string_view line) {
      show_progress(line);
      if (!trim(line).empty()) lines.push_back(abbreviated(secrets().mask(line), 400));
      if (lines.size() > examined_lines) lines.pop_front();
    };
    const ExitStatus status = run_program(
        {.argv = std::move(argv), .environment = endpoint_.environment, .directory = folder_},
        on_line, on_line);
    if (status.success()) return;
    std::string cause = explain_install_failure(join({lines.begin(), lines.end()}, "\n"),
                                                normalized_name(package_.arguments.at(0)));
    if (!package_.python_versions.empty() && cause.find("CULVERT_PYTHON") != std::string::npos) {
      cause += " (it supports " + join(package_.python_versions, ", ") + ")";
    }
    while (lines.size() > shown_error_lines) lines.pop_front();
    for (const std::string& line : lines) log(LogLevel::info, line, uv_ ? "uv" : "pip");
    throw Error(ErrorKind::configuration, "cannot install {}: {}. The installer {} after: {}",
                label_, cause, status.describe(), lines.empty() ? "" : lines.back());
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

  const PythonPackage& package_;
  const Endpoint& endpoint_;
  std::string label_;
  std::string folder_;
  fs::path path_;
  std::optional<std::string> uv_;
  int packages_ = 0;
};

}  // namespace

void install_package(const PythonPackage& package, const Endpoint& endpoint,
                     const std::string& python, const std::string& folder,
                     const std::string& path) {
  Installer(package, endpoint, folder, path).install(python);
}

}  // namespace culvert::orchestrator
