#include "orchestrator/launch/container.hpp"

#include <filesystem>

#include "orchestrator/events/log.hpp"
#include "orchestrator/launch/programs.hpp"
#include "orchestrator/process/child_process.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

constexpr const char* engine_variable = "CULVERT_CONTAINER_ENGINE";

std::string find_engine(const Endpoint& endpoint) {
  if (const auto chosen = find_variable(endpoint, engine_variable)) {
    if (const auto engine = find_on_path(*chosen)) return *engine;
    throw Error(ErrorKind::configuration, "{} names '{}', and there is no such program",
                engine_variable, *chosen);
  }
  for (const char* name : {"docker", "podman"}) {
    if (const auto engine = find_on_path(name)) return *engine;
  }
  throw Error(ErrorKind::configuration,
              "`image:` needs docker or podman on PATH. A Python connector runs without them, as "
              "`pypi:`");
}

class ContainerLauncher : public Launcher {
 public:
  ContainerLauncher(const Endpoint& endpoint, std::string image)
      : engine_(find_engine(endpoint)),
        image_(std::move(image)),
        variables_(endpoint.environment) {}

  Json install() const override {
    std::string last_line;
    const auto keep = [&](std::string_view line) { log(LogLevel::debug, last_line = line); };
    const auto run = [&](std::vector<std::string> argv) {
      return run_program({.argv = std::move(argv), .environment = variables_}, keep, keep)
          .success();
    };
    if (run({engine_, "image", "inspect", image_}) || run({engine_, "pull", image_})) return {};
    throw Error(ErrorKind::system, "cannot pull {}: {}", image_, last_line);
  }

  std::string visible_path(const std::string& path) const override {
    return "/culvert" / fs::path(path).filename();
  }

  Launch launch(const std::vector<std::string>& arguments,
                const std::string& private_folder) const override {
    const std::string name = "culvert-" + random_hex(8);
    // With a log driver, the engine would keep a copy of every record.
    std::vector<std::string> argv{engine_,
                                  "run",
                                  "--rm",
                                  "--interactive",
                                  "--name=" + name,
                                  "--network=host",
                                  "--log-driver=none",
                                  "--env=PYTHONUNBUFFERED=1"};
    // A bare name takes its value from the engine's environment, so no secret is an argument.
    for (const auto& variable : variables_) argv.push_back("--env=" + variable.first);
    // The image's user is not ours. Each file is opened to it and mounted by itself, while the
    // folder around them stays closed to this machine's other users.
    for (const fs::directory_entry& file : fs::directory_iterator(private_folder)) {
      fs::permissions(file, static_cast<fs::perms>(0666));
      argv.push_back(
          fmt::format("--volume={}:{}:z", file.path().string(), visible_path(file.path())));
    }
    argv.push_back(image_);
    argv.insert(argv.end(), arguments.begin(), arguments.end());

    std::vector<std::string> stop{engine_, "rm", "--force"};
    // Podman would ask first and wait; a destination must not get to finish.
    if (fs::path(engine_).filename().string().starts_with("podman")) stop.emplace_back("--time=0");
    stop.push_back(name);
    return {.argv = std::move(argv), .stop_command = std::move(stop)};
  }

 private:
  std::string engine_;
  std::string image_;
  std::map<std::string, std::string> variables_;
};

}  // namespace

std::unique_ptr<Launcher> make_container_launcher(const Endpoint& endpoint,
                                                  const std::string& image) {
  if (image.starts_with('-')) {
    throw Error(ErrorKind::configuration, "'{}' is not the name of an image", image);
  }
  return std::make_unique<ContainerLauncher>(endpoint, image);
}

}  // namespace culvert::orchestrator
