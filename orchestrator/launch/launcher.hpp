#pragma once

#include <memory>
#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/launch/recipe.hpp"
#include "orchestrator/process/launch.hpp"
#include "orchestrator/store/home.hpp"

namespace culvert::orchestrator {

/// Turns a reference to a connector into a command line and an environment.
class Launcher {
 public:
  virtual ~Launcher() = default;

  /// The name under which the connector sees one of its private files.
  virtual std::string visible_path(const std::string& path) const { return path; }

  /// `arguments` are the protocol's, such as {"check", "--config", path}, and every file that they
  /// name lies in `private_folder`.
  virtual Launch launch(const std::vector<std::string>& arguments,
                        const std::string& private_folder) const = 0;
  /// Gets whatever launch() would still have to fetch, and returns what the lock file is to say of
  /// the installation. Null if there is nothing to record.
  virtual Json install() const { return {}; }
};

/// Finds or installs the connector, or throws a configuration Error. `folder` is the connection's.
std::unique_ptr<Launcher> make_launcher(const Endpoint& endpoint, Recipe& recipe,
                                        const std::string& folder, Home& home);

/// Launcher::launch(), with the end's `env:` and the connection's folder.
Launch launch_for(const Launcher& launcher, const Endpoint& endpoint, const Connection& connection,
                  const std::vector<std::string>& arguments, const std::string& private_folder);

}  // namespace culvert::orchestrator
