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
#include "orchestrator/launch/launcher.hpp"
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
  /// Left out of the config, for `culvert verify` to see the connector refuse.
  std::optional<std::string> withheld_setting;
  std::optional<Inspection> stored;  ///< For a source that can `rediscover`.
  bool wrong_secrets = false;        ///< For `culvert verify`, too.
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
  /// Takes a line of the connector's standard error, which is logged in any case.
  virtual void overhear(std::string_view /*line*/) {}
  /// The connector has ended. next() is called until it runs dry once more.
  virtual void finish(const ExitStatus& /*status*/) {}
  /// After finish(): whether the request takes one more run, which starts at arguments() again.
  virtual bool needs_another_run() const { return false; }
  /// The next Airbyte message from what was received; valid until the next call.
  virtual std::optional<std::string_view> next() = 0;

  /// Appends what a destination is to read for one Airbyte message, line breaks included.
  virtual void send(std::string_view message, std::string& input) = 0;
};

/// A wire whose messages are made, rather than passed through.
class TranslatingWire : public Wire {
 public:
  std::optional<std::string_view> next() override;
  void send(std::string_view /*message*/, std::string& /*input*/) override {}

 protected:
  /// Append whole lines; next() hands them out.
  std::string& output() { return output_; }
  void emit(const Json& message) { output_.append(message.dump()).push_back('\n'); }

 private:
  std::string output_;
  std::size_t taken_ = 0;
};

/// Answers `spec` with this SPEC payload, and starts no process.
std::unique_ptr<Wire> make_spec_wire(const Json& spec);

/// Makes the wires of one connector, and keeps what they must know from one run to the next.
class WireFactory {
 public:
  virtual ~WireFactory() = default;

  /// The factory must outlive the wire.
  virtual std::unique_ptr<Wire> open(Verb verb) = 0;
};

struct WireContext {
  const Connection& connection;
  const Endpoint& endpoint;
  const Launcher& launcher;
  Home& home;
  std::vector<std::string> passed_over;  ///< Globs of a tap's streams that are read only if named.
};

std::unique_ptr<WireFactory> make_wires(const WireContext& context);

}  // namespace culvert::orchestrator
