#include "orchestrator/launch/virtualenv.hpp"

#include <fcntl.h>
#include <sys/file.h>

#include <algorithm>
#include <filesystem>

#include "orchestrator/events/log.hpp"
#include "orchestrator/launch/distribution.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/process/event_loop.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

/// Written last, so its presence means that the install finished.
constexpr const char* receipt_file = "culvert-install.json";

FileDescriptor take_turn(const std::string& lock_path, const std::string& requirement) {
  FileDescriptor lock = FileDescriptor::open(lock_path, O_RDONLY | O_CREAT);
  for (bool first = true; ::flock(lock.get(), LOCK_EX | LOCK_NB) != 0; first = false) {
    if (errno != EWOULDBLOCK) throw errno_error("cannot lock " + lock_path);
    if (first) log(LogLevel::info, "waiting for another run that is installing " + requirement);
    pause_for(std::chrono::milliseconds(200));
  }
  return lock;
}

/// A virtualenv names its own place and its Python, so it does not survive the move of either.
bool is_usable(const fs::path& virtualenv) {
  const fs::path receipt = virtualenv / receipt_file;
  return fs::exists(receipt) && fs::exists(virtualenv / "bin/python") &&
         read_json_file(receipt)["path"].text() == virtualenv;
}

/// The package that `requirement` names, as opposed to those that it needs.
bool is_requested(const Distribution& distribution, const std::string& requirement) {
  const std::string name = normalized_name(requirement);
  return name.empty() ? distribution.from_location : distribution.name == name;
}

Json record_of(const fs::path& virtualenv, const std::string& requirement) {
  Json record = Json::object({{"packages", Json::array()}});
  for (const Distribution& each : distributions_in(virtualenv)) {
    if (!each.from_location && each.name != "pip") {
      record.at("packages").push_back(each.name + "==" + each.version);
    } else if (!each.commit.empty() && is_requested(each, requirement)) {
      record.set("commit", each.commit);
    }
  }
  return record;
}

/// Its name tells what was asked for, and is the same in every release.
fs::path usual_path(const PythonPackage& package, const Endpoint& endpoint,
                    const std::string& python, const std::string& folder, Home& home) {
  std::vector<std::string> wanted = package.arguments;
  wanted.insert(wanted.end(), endpoint.requirements.begin(), endpoint.requirements.end());
  for (const std::string& each : endpoint.overrides) wanted.push_back("override " + each);
  // Connections may share a home, and a relative path means something else to each.
  const bool is_local = std::ranges::any_of(wanted, [&](const std::string& each) {
    std::error_code no_such_path;
    return fs::exists(fs::path(folder) / each, no_such_path);
  });
  const std::string identity = join({join(wanted, " "), python, is_local ? folder : ""}, "\n");
  const std::string name = package_name(package.arguments.at(0));
  return fs::canonical(home.folder("venvs")) /
         fmt::format("{}-{}", name.empty() || name[0] == '-' ? "package" : name,
                     md5_hex(identity).substr(0, 8));
}

/// One that has the versions of the lock already, or else a place for them.
fs::path locked_path(const fs::path& usual, const std::string& requirement, const Json& locked) {
  for (const fs::directory_entry& other : fs::directory_iterator(usual.parent_path())) {
    if (!other.path().string().starts_with(usual.string()) || !is_usable(other)) continue;
    const Json record = record_of(other, requirement);
    if (record["packages"] == locked["packages"] && record["commit"] == locked["commit"])
      return other;
  }
  return usual.string() + "-" +
         md5_hex(locked["packages"].dump() + locked["commit"].text()).substr(0, 8);
}

}  // namespace

Virtualenv::Virtualenv(const PythonPackage& package, const Endpoint& endpoint,
                       const std::string& folder, Home& home)
    : requirement_(package.arguments.at(0)) {
  const std::string python = find_variable(endpoint, "CULVERT_PYTHON").value_or("python3");
  const std::string usual = path_ = usual_path(package, endpoint, python, folder, home);
  if (endpoint.locked.contains("packages")) {
    path_ = locked_path(path_, requirement_, endpoint.locked);
  } else if (package.renews && is_usable(path_)) {
    // Another connection may be running on the old one.
    path_ += "-" + random_hex(4);
  }
  if (is_usable(path_)) return;

  const FileDescriptor lock = take_turn(path_ + ".lock", requirement_);
  if (is_usable(path_)) return;
  fs::remove_all(path_);
  try {
    install_package(package, endpoint, python, folder, path_);
  } catch (const std::exception&) {
    std::error_code removed_next_time;
    fs::remove_all(path_, removed_next_time);
    throw;
  }
  // An upgrade may have found nothing new.
  if (const fs::path same = locked_path(usual, requirement_, record());
      package.renews && is_usable(same)) {
    fs::remove_all(std::exchange(path_, same));
    return;
  }
  std::vector<std::string> programs;
  for (const Distribution& each : distributions_in(path_)) {
    if (!is_requested(each, requirement_)) continue;
    programs.insert(programs.end(), each.programs.begin(), each.programs.end());
  }
  replace_file(fs::path(path_) / receipt_file,
               Json::object({{"path", path_}, {"programs", programs}}).dump());
}

Json Virtualenv::record() const { return record_of(path_, requirement_); }

std::string Virtualenv::program(const std::string& executable, Role role) const {
  const fs::path bin = fs::path(path_) / "bin";
  const std::vector<std::string> programs =
      read_json_file(fs::path(path_) / receipt_file)["programs"].texts();
  if (!executable.empty()) {
    if (executable.find('/') == std::string::npos && fs::is_regular_file(bin / executable)) {
      return bin / executable;
    }
    throw Error(ErrorKind::configuration, "{} installs no program '{}'. Set `executable:`.{}",
                requirement_, executable, did_you_mean(executable, programs));
  }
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
        only([&](const std::string& name) { return package_name(requirement_).ends_with(name); });
  }
  if (program != nullptr) return bin / *program;
  if (programs.empty()) {
    throw Error(ErrorKind::configuration, "{} is not a connector: it installs no program",
                requirement_);
  }
  throw Error(ErrorKind::configuration,
              "{} installs several programs: {}. Name the {} with `executable:`", requirement_,
              join(programs, ", "), role_names[role]);
}

}  // namespace culvert::orchestrator
