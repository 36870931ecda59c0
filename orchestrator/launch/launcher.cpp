#include "orchestrator/launch/launcher.hpp"

#include <fcntl.h>

#include <filesystem>
#include <map>

#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/launch/container.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/launch/virtualenv.hpp"
#include "orchestrator/registry/airbyte_registry.hpp"
#include "orchestrator/wire/manifest.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

/// For a manifest that declares none: the version that the tests run.
constexpr const char* usual_cdk = "airbyte-cdk==7.39.1";
/// The CDK's own switch, which counts as `allow_code`.
constexpr const char* code_variable = "AIRBYTE_ENABLE_UNSAFE_CODE";

/// Runs a program that is on this machine.
class ProgramLauncher : public Launcher {
 public:
  ProgramLauncher(const std::string& program, std::vector<std::string> arguments,
                  std::optional<Virtualenv> virtualenv = std::nullopt)
      : argv_(std::move(arguments)), virtualenv_(std::move(virtualenv)) {
    argv_.insert(argv_.begin(), program);
  }

  Launch launch(const std::vector<std::string>& arguments,
                const std::string& /*private_folder*/) const override {
    Launch launch{.argv = argv_, .environment = {{"PYTHONUNBUFFERED", "1"}}};
    launch.argv.insert(launch.argv.end(), arguments.begin(), arguments.end());
    return launch;
  }

  Json install() const override { return virtualenv_ ? virtualenv_->record() : Json(); }

 private:
  std::vector<std::string> argv_;
  std::optional<Virtualenv> virtualenv_;
};

/// Runs a low-code manifest on Airbyte's CDK. Its files are copied among the private ones.
class ManifestLauncher : public Launcher {
 public:
  ManifestLauncher(Virtualenv cdk, Files files, bool has_code)
      : cdk_(std::move(cdk)), files_(std::move(files)), has_code_(has_code) {
    const Files runner{
#include "manifest_runner.inc"
    };
    files_.insert(runner.begin(), runner.end());
  }

  Launch launch(const std::vector<std::string>& arguments,
                const std::string& private_folder) const override {
    for (const auto& [name, content] : files_) {
      const std::string path = fs::path(private_folder) / name;
      write_all(FileDescriptor::open(path, O_WRONLY | O_CREAT).get(), content, path);
    }
    Launch launch = ProgramLauncher(cdk_.python(), {fs::path(private_folder) / "run_manifest.py"})
                        .launch(arguments, private_folder);
    // Or Python would keep the components' bytecode there.
    if (files_.contains("components.py")) launch.environment["PYTHONDONTWRITEBYTECODE"] = "1";
    if (has_code_) launch.environment[code_variable] = "true";
    return launch;
  }

  Json install() const override { return cdk_.record(); }

 private:
  Virtualenv cdk_;
  Files files_;
  bool has_code_;
};

std::unique_ptr<Launcher> make_manifest_launcher(const Endpoint& endpoint, Recipe& recipe,
                                                 const std::string& folder, Home& home) {
  const Files& files = recipe.manifest_files();
  // A manifest on this machine is the user's own, and may name the CDK's classes freely.
  const bool is_local = endpoint.kind == ConnectorKind::manifest && !is_url(endpoint.reference);
  const bool has_code =
      files.size() > 1 || (!is_local && names_code(files.at(manifest_file), short_name(endpoint)));
  if (has_code && !endpoint.allow_code &&
      ascii_lower(find_variable(endpoint, code_variable).value_or("")) != "true") {
    throw Error(
        ErrorKind::configuration,
        "{} brings Python of its own, which would run with your rights. If you trust it, set "
        "`allow_code: true` beside its name, or pass --allow-code",
        short_name(endpoint));
  }
  const std::string declared = recipe.listing() ? recipe.listing()->cdk : "";
  const PythonPackage cdk{.arguments = {find_variable(endpoint, "CULVERT_AIRBYTE_CDK")
                                            .value_or(declared.empty() ? usual_cdk : declared)},
                          .renews = recipe.renews()};
  return std::make_unique<ManifestLauncher>(Virtualenv(cdk, endpoint, folder, home), files,
                                            has_code);
}

std::unique_ptr<Launcher> make_package_launcher(const PythonPackage& package,
                                                const Endpoint& endpoint, const std::string& folder,
                                                Home& home) {
  const Virtualenv virtualenv(package, endpoint, folder, home);
  const std::string& chosen =
      endpoint.executable.empty() ? package.executable : endpoint.executable;
  return std::make_unique<ProgramLauncher>(virtualenv.program(chosen, endpoint.role),
                                           endpoint.arguments, virtualenv);
}

}  // namespace

std::unique_ptr<Launcher> make_launcher(const Endpoint& endpoint, Recipe& recipe,
                                        const std::string& folder, Home& home) {
  if (!recipe.manifest_files().empty())
    return make_manifest_launcher(endpoint, recipe, folder, home);
  if (const std::optional<Listing>& listing = recipe.listing()) {
    if (!listing->pip_arguments.empty()) {
      return make_package_launcher(
          {listing->pip_arguments, listing->executable, listing->python_versions, recipe.renews()},
          endpoint, folder, home);
    }
    try {
      return make_container_launcher(endpoint, listing->image);
    } catch (const Error& error) {
      throw error.within(fmt::format(
          "{} has {}, only the image {}", listing->end,
          listing->folder.empty() ? "no package" : "no manifest in the registry", listing->image));
    }
  }
  switch (endpoint.kind) {
    case ConnectorKind::image: return make_container_launcher(endpoint, endpoint.reference);
    case ConnectorKind::pypi:
      if (endpoint.reference.starts_with('-')) {
        throw Error(
            ErrorKind::configuration,
            "`pypi:` takes one requirement. Give pip's options as PIP_* variables in `env:`");
      }
      return make_package_launcher({.arguments = {endpoint.reference}, .renews = recipe.renews()},
                                   endpoint, folder, home);
    case ConnectorKind::command:
      return std::make_unique<ProgramLauncher>(find_command(endpoint.reference, folder),
                                               endpoint.arguments);
    default: return std::make_unique<ProgramLauncher>(find_bundled(endpoint), endpoint.arguments);
  }
}

Launch launch_for(const Launcher& launcher, const Endpoint& endpoint, const Connection& connection,
                  const std::vector<std::string>& arguments, const std::string& private_folder) {
  Launch launch = launcher.launch(arguments, private_folder);
  launch.directory = connection.folder;
  for (const auto& [name, value] : endpoint.environment) launch.environment[name] = value;
  return launch;
}

}  // namespace culvert::orchestrator
