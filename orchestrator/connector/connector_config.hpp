#pragma once

#include <string>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/store/home.hpp"
#include "orchestrator/store/store.hpp"

namespace culvert::orchestrator {

/// `config` with a character changed in each secret. Of a URL only the password changes, so that it
/// still leads to the same place.
Json with_wrong_secrets(Json config, const Json& spec);

/// An end's settings: `config`, then `config_file`, then what the connector has rotated since.
class ConnectorConfig {
 public:
  ConnectorConfig(const Connection& connection, const Endpoint& endpoint, Home& home);

  const Json& value() const { return value_; }

  /// Learns which settings are secret, then checks the config against the spec. It `completes` the
  /// config with all the spec's defaults, or else with just those of required settings.
  void apply_spec(const Json& spec, bool completes);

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
