#pragma once

#include <map>
#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// A working connector for a sample API, to be changed into the user's own.
struct NewConnector {
  std::string folder;
  std::map<std::string, std::string> files;
  std::string end;   ///< Its short form, from within the folder.
  std::string test;  ///< The command line that tests it, from there too.
};

std::vector<std::string> connector_languages();

/// Makes the folder ROLE-NAME. Throws a configuration Error if that has anything in it.
NewConnector write_new_connector(Role role, const std::string& name, const std::string& language);

}  // namespace culvert::orchestrator
