#pragma once

// The arguments by which several commands name a connection.

#include <set>
#include <string>

#include "orchestrator/cli/command.hpp"
#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

Option file_option();
Option stream_option();
Option allow_code_option();
Option protocol_option(const std::string& name);
void choose_protocol(Endpoint& endpoint, const Arguments& arguments, const std::string& option);
/// SOURCE and DESTINATION, with the config file and the protocol of each.
std::vector<Option> end_options();
/// CONNECTOR, --destination and --protocol.
std::vector<Option> connector_options();

/// Reads FILE, or culvert.yaml, without the top-level keys in `unused`.
Connection connection_from_file(const Arguments& arguments,
                                const std::set<std::string>& unused = {});
/// From the arguments of end_options().
Connection connection_from_ends(const Arguments& arguments, const std::string& name);
/// From the arguments of connector_options().
Endpoint named_connector(const Arguments& arguments);
/// A connection in the current folder, for a command about one connector.
Connection connection_with(const Endpoint& endpoint, const std::string& name);

}  // namespace culvert::orchestrator
