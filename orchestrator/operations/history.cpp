#include "orchestrator/operations/history.hpp"

#include "orchestrator/store/home.hpp"

namespace culvert::orchestrator {

std::vector<PastRun> past_runs(const Connection& connection, std::int64_t limit) {
  Home home(connection.folder, {connection.renamed_from, connection.name});
  Store* const store = home.existing_store();
  return store != nullptr ? store->runs(connection.name, limit) : std::vector<PastRun>();
}

}  // namespace culvert::orchestrator
