#pragma once

// Everything that depends on the protocol that a connector speaks. The rest of the orchestrator
// sees only Airbyte messages.

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/process/child_process.hpp"
#include "protocol/catalog.hpp"
#include "protocol/state.hpp"

namespace culvert::orchestrator {

enum class Verb { spec, check, discover, read, write, inspect };

inline constexpr EnumNames<Verb, 6> verb_names{
    {"spec", "check", "discover", "read", "write", "inspect"}};

/// What a connector is asked to do.
struct Request {
  Verb verb = Verb::spec;
  ConfiguredCatalog catalog;  ///< For read, write and inspect.
  SavedState state;           ///< For read.
};

/// A connector's private files. Paths are as the connector sees them.
struct RequestFiles {
  std::string config_path;  ///< Already written, and watched for rewrites.
  /// Writes another file, and returns its path.
  std::function<std::string(std::string_view name, const Json& content)> write;
};

/// Translates for one run of one connector.
class Wire {
 public:
  virtual ~Wire() = default;

  /// Writes the request's files and returns the command-line arguments. With none, no process is
  /// started: finish() is called with a success, and next() gives the whole answer.
  virtual std::optional<std::vector<std::string>> arguments(const Request& request,
                                                            const RequestFiles& files) = 0;

  /// Takes a line that the connector printed. It stays valid, and no other comes, until next() has
  /// run dry.
  virtual void receive(std::string_view line) = 0;
  /// The connector has ended. next() is called until it runs dry once more.
  virtual void finish(const ExitStatus& /*status*/) {}
  /// The next Airbyte message from what was received; valid until the next call.
  virtual std::optional<std::string_view> next() = 0;

  /// Appends what a destination is to read for one Airbyte message, line breaks included.
  virtual void send(std::string_view message, std::string& input) = 0;
};

std::unique_ptr<Wire> make_wire(const Endpoint& endpoint);

}  // namespace culvert::orchestrator
