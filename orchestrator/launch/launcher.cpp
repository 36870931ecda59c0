#include "orchestrator/launch/launcher.hpp"

#include <filesystem>

#include "orchestrator/launch/container.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/launch/virtualenv.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

/// The version that the tests run; CULVERT_AIRBYTE_CDK can name another.
constexpr const char* airbyte_cdk = "airbyte-cdk==7.39.1";

/// Runs a program that is already on this machine.
class ProgramLauncher : public Launcher {
 public:
  ProgramLauncher(const std::string& program, std::vector<std::string> arguments)
      : argv_(std::move(arguments)) {
    argv_.insert(argv_.begin(), program);
  }

  Launch launch(const std::vector<std::string>& arguments,
                const std::string& /*private_folder*/) const override {
    Launch launch{.argv = argv_, .environment = {{"PYTHONUNBUFFERED", "1"}}};
    launch.argv.insert(launch.argv.end(), arguments.begin(), arguments.end());
    return launch;
  }

 private:
  std::vector<std::string> argv_;
};

/// Runs a low-code manifest with the runner that comes with Airbyte's CDK.
class ManifestLauncher : public Launcher {
 public:
  ManifestLauncher(const Endpoint& endpoint, const std::string& folder, Home& home)
      : endpoint_(endpoint), folder_(folder), home_(home) {
    if (endpoint.role != Role::source || endpoint.protocol != Protocol::airbyte) {
      throw Error(ErrorKind::configuration, "`manifest:` can only name an Airbyte source");
    }
    const fs::path manifest = fs::path(folder) / endpoint.reference;
    const fs::path components = manifest.parent_path() / "components.py";
    options_ = {"--manifest-path", manifest};
    if (read_file(manifest).find("class_name") != std::string::npos && fs::exists(components)) {
      options_.insert(options_.end(), {"--components-path", components});
    }
  }

  // The spec comes from the manifest, so a wrong config is refused before anything is installed.
  Launch launch(const std::vector<std::string>& arguments,
                const std::string& private_folder) const override {
    const std::string cdk = find_variable(endpoint_, "CULVERT_AIRBYTE_CDK").value_or(airbyte_cdk);
    Launch launch = ProgramLauncher(install_from_pypi(cdk, endpoint_, folder_, home_), {})
                        .launch(arguments, private_folder);
    launch.argv.insert(launch.argv.end(), options_.begin(), options_.end());
    return launch;
  }

 private:
  Endpoint endpoint_;
  std::string folder_;
  Home& home_;
  std::vector<std::string> options_;
};

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Endpoint& endpoint, const std::string& folder,
                                        Home& home) {
  std::string program;
  switch (endpoint.kind) {
    case ConnectorKind::manifest: return std::make_unique<ManifestLauncher>(endpoint, folder, home);
    case ConnectorKind::image: return make_container_launcher(endpoint);
    case ConnectorKind::bundled: program = find_bundled(endpoint); break;
    case ConnectorKind::command: program = find_command(endpoint.reference, folder); break;
    case ConnectorKind::pypi:
      program = install_from_pypi(endpoint.reference, endpoint, folder, home);
      break;
  }
  return std::make_unique<ProgramLauncher>(program, endpoint.arguments);
}

Launch launch_for(const Launcher& launcher, const Endpoint& endpoint, const Connection& connection,
                  const std::vector<std::string>& arguments, const std::string& private_folder) {
  Launch launch = launcher.launch(arguments, private_folder);
  launch.directory = connection.folder;
  for (const auto& [name, value] : endpoint.environment) launch.environment[name] = value;
  return launch;
}

}  // namespace culvert::orchestrator
