#include "orchestrator/operations/init.hpp"

#include "orchestrator/events/log.hpp"

namespace culvert::orchestrator {
namespace {

void learn_settings(StarterEnd& end, Connector& connector) {
  end.spec = connector.spec();
  end.listing = connector.listing();
}

/// An end from a registry is installed only if the user has given its settings.
bool can_discover(Connector& source) {
  const Endpoint& end = source.endpoint();
  if (end.kind == ConnectorKind::bundled || !end.config_file.empty()) return true;
  if (end.is_from_registry()) return false;
  try {
    source.prepare();
    return true;
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::configuration) throw;
    return false;
  }
}

}  // namespace

StarterFile start_connection_file(Pipeline& pipeline, const std::string& source,
                                  const std::string& destination) {
  const Connection& connection = pipeline.connection();
  StarterEnd from{connection.source, source};
  StarterEnd to{connection.destination, destination};
  if (from.endpoint.kind != ConnectorKind::bundled) learn_settings(from, pipeline.source());
  try {
    if (to.endpoint.is_from_registry() ||
        (to.endpoint.kind != ConnectorKind::bundled && to.endpoint.config_file.empty())) {
      learn_settings(to, pipeline.destination());
    }
  } catch (const Error& error) {
    // The file is of use although the destination's program is not on this machine.
    if (to.endpoint.is_from_registry()) throw;
    log(LogLevel::info, fmt::format("the destination's settings are left out: {}", error.what()));
  }
  std::optional<Catalog> catalog;
  if (can_discover(pipeline.source())) catalog = pipeline.source().discover();
  return starter_file(connection.name, from, to, catalog);
}

}  // namespace culvert::orchestrator
