#pragma once

#include <sys/types.h>

#include <map>
#include <string>
#include <vector>

namespace culvert::orchestrator {

/// Everything needed to start a program.
struct Launch {
  std::vector<std::string> argv;                   ///< The first is a path; PATH is not searched.
  std::map<std::string, std::string> environment;  ///< Added to Culvert's own.
  std::string directory = ".";
  /// Run if the program has to be killed, even after Culvert's own death, to stop work that lies
  /// outside its process group: a container, say.
  std::vector<std::string> stop_command;
};

struct StandardStreams {
  int input;
  int output;
  int errors;
};

/// Starts a program in a process group, with no other descriptors. The caller reaps it.
pid_t spawn(const Launch& launch, const StandardStreams& streams, pid_t group);

}  // namespace culvert::orchestrator
