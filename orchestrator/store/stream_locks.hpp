#pragma once

#include <string>
#include <vector>

#include "orchestrator/store/home.hpp"
#include "orchestrator/store/store.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {

/// For destinations that have no locks of their own: keeps other runs that share this home off
/// these streams. The kernel releases the locks when the process ends.
class StreamLocks {
 public:
  /// Throws a locked Error that names the holder.
  StreamLocks(Home& home, const StoreKey& key, const std::vector<StreamId>& streams);

 private:
  FileDescriptor file_;
};

}  // namespace culvert::orchestrator
