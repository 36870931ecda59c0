#pragma once

#include <string>

#include "orchestrator/process/guard.hpp"
#include "orchestrator/process/private_folder.hpp"

namespace culvert::orchestrator {

/// Standard input, saved to a private file: a source reads it once to discover it and once to sync.
class SpooledInput {
 public:
  SpooledInput();

  std::string path() const { return folder_.path_of("stdin"); }

 private:
  PrivateFolder folder_;
  Guard guard_{{.folder = folder_.path()}};
};

}  // namespace culvert::orchestrator
