#include "orchestrator/operations/history.hpp"

#include "orchestrator/store/home.hpp"

namespace culvert::orchestrator {

std::vector<PastRun> past_runs(const std::string& folder, const std::string& name,
                               std::int64_t limit) {
  Home home(folder);
  Store* const store = home.existing_store();
  return store != nullptr ? store->runs(name, limit) : std::vector<PastRun>();
}

}  // namespace culvert::orchestrator
