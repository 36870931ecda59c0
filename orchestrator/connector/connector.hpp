#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <string>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/connector/connector_config.hpp"
#include "orchestrator/connector/warning_log.hpp"
#include "orchestrator/launch/launcher.hpp"
#include "orchestrator/wire/wire.hpp"
#include "protocol/extensions.hpp"

namespace culvert::orchestrator {

/// One end of a connection, ready to run. Each question starts one ConnectorProcess and waits for
/// it; failures are Errors that name this end.
class Connector {
 public:
  /// `connection`, `home` and `warnings` must outlive it.
  Connector(const Connection& connection, Endpoint endpoint, Home& home, WarningLog& warnings);

  /// The SPEC payload; asked for once.
  const Json& spec();
  /// Takes the payload from a `spec` that the caller ran.
  void use_spec(Json spec) { spec_ = std::move(spec); }
  /// Checks the config against the spec, once. Everything but `spec` does this first.
  void prepare();
  /// Throws unless the connector reports success.
  void check();
  Catalog discover(std::optional<Inspection> stored = std::nullopt);
  Inspection inspect(const ConfiguredCatalog& catalog);

  const Connection& connection() const { return connection_; }
  const Endpoint& endpoint() const { return endpoint_; }
  const std::optional<Listing>& listing() const { return recipe_.listing(); }
  /// The first call of either installs the connector, if need be.
  const Launcher& launcher();
  WireFactory& wires();
  WarningLog& warnings() { return warnings_; }
  ConnectorConfig& config() { return config_; }
  /// "postgres", for logs.
  const std::string& name() const { return name_; }
  /// "source postgres", for errors.
  std::string label() const;

 private:
  /// The first message that `is_answer` accepts. `expected` names it in errors.
  Json ask(const Request& request, std::string_view expected,
           const std::function<bool(const Json&)>& is_answer);

  const Connection& connection_;
  Home& home_;
  WarningLog& warnings_;
  Endpoint endpoint_;
  std::string name_;
  ConnectorConfig config_;
  Recipe recipe_;
  std::unique_ptr<Launcher> launcher_;
  std::unique_ptr<WireFactory> wires_;
  std::optional<Json> spec_;
  bool prepared_ = false;
};

}  // namespace culvert::orchestrator
