#pragma once

#include <string>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/store/home.hpp"
#include "orchestrator/store/store.hpp"

namespace culvert::orchestrator {

/// An end's settings: `config`, then `config_file`, then what the connector has rotated since.
class ConnectorConfig {
 public:
  ConnectorConfig(const Connection& connection, const Endpoint& endpoint, Home& home);

  const Json& value() const { return value_; }

  /// Learns which settings are secret, then checks the config against the spec.
  void apply_spec(const Json& spec);

  /// Saves, at once and durably, each top-level setting that differs: a refresh token may be good
  /// for one use only.
  void rotate(const Json& settings);

  /// Whether it works with a setting that the connector has rotated into Culvert's home.
  bool has_rotated() const { return has_rotated_; }
  /// Tells this destination from others, and outlasts a change of credentials.
  std::string identity() const;

 private:
  void hide_secrets(const Json& config) const;

  Home& home_;
  StoreKey key_;
  std::string file_;
  Json configured_;  ///< As the user gave it.
  Json invocation_;  ///< Its arguments can also say where rows go.
  Json value_;
  Json spec_;
  bool has_rotated_ = false;
};

}  // namespace culvert::orchestrator
