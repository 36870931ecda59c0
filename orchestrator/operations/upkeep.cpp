#include "orchestrator/operations/upkeep.hpp"

#include "orchestrator/process/event_loop.hpp"

namespace culvert::orchestrator {

bool has_upkeep(Connector& connector) { return Capabilities::from_spec(connector.spec()).upkeep; }

void require_upkeep(Pipeline& pipeline, std::string_view deed, std::string_view remedy) {
  if (has_upkeep(pipeline.destination())) return;
  throw Error(ErrorKind::configuration,
              "{} needs a bundled database destination, and not the {}{}{}", deed,
              pipeline.destination().label(), remedy.empty() ? "" : ". ", remedy);
}

void wait_for_turn(const std::function<void()>& attempt) {
  using namespace std::chrono_literals;
  for (const Clock::time_point deadline = Clock::now() + 5s;; pause_for(100ms)) {
    try {
      return attempt();
    } catch (const Error& error) {
      // A run that commits just before we lock makes a transient one.
      const bool is_busy =
          error.kind() == ErrorKind::locked || error.kind() == ErrorKind::transient;
      if (!is_busy || Clock::now() >= deadline) throw;
    }
  }
}

}  // namespace culvert::orchestrator
