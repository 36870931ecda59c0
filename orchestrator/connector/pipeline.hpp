#pragma once

#include <optional>

#include "orchestrator/connection/connection.hpp"
#include "orchestrator/connector/connector.hpp"
#include "orchestrator/connector/spooled_input.hpp"
#include "orchestrator/store/home.hpp"

namespace culvert::orchestrator {

/// A connection with its home and its two connectors: where every command starts. An end is not
/// looked for until it is used.
class Pipeline {
 public:
  explicit Pipeline(Connection connection);

  const Connection& connection() const { return connection_; }
  Home& home() { return home_; }
  WarningLog& warnings() { return warnings_; }
  Connector& source();
  Connector& destination();

 private:
  Connection connection_;
  Home home_;
  WarningLog warnings_{connection_};
  std::optional<SpooledInput> input_;
  std::optional<Connector> source_;
  std::optional<Connector> destination_;
};

}  // namespace culvert::orchestrator
