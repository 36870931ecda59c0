#pragma once

#include <functional>
#include <string>
#include <vector>

#include "orchestrator/connector/connector.hpp"
#include "orchestrator/verify/findings.hpp"

namespace culvert::orchestrator {

/// The verdict on one run of the connector.
struct VerifiedStep {
  std::string name;
  std::string summary;
  Findings findings;
};

/// Runs a connector through the commands of its role, reporting each step as it ends. A step is
/// left out if it needs what an earlier one failed to give. Throws a configuration Error if the
/// config does not meet the connector's spec.
void verify_connector(Connector& connector, const std::function<void(const VerifiedStep&)>& report);

}  // namespace culvert::orchestrator
