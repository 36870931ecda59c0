#include "orchestrator/connector/pipeline.hpp"

#include "orchestrator/events/log.hpp"

namespace culvert::orchestrator {

Pipeline::Pipeline(Connection connection)
    : connection_(std::move(connection)),
      home_(connection_.folder, {connection_.renamed_from, connection_.name}) {
  secrets().add(connection_.hash_secret);
  secrets().add_evident(connection_.source.config);
  secrets().add_evident(connection_.destination.config);
}

Connector& Pipeline::source() {
  if (source_) return *source_;
  Endpoint endpoint = connection_.source;
  Json& config = endpoint.config;
  const auto capabilities = [&] {
    return Capabilities::from_spec(Connector(connection_, endpoint, home_, warnings_).spec());
  };
  Json queries;
  for (const StreamEntry& entry : connection_.streams) {
    if (entry.settings.sql) queries.set(entry.pattern, *entry.settings.sql);
  }
  if (!queries.is_null()) {
    if (!capabilities().queries) {
      throw Error(ErrorKind::configuration,
                  "stream '{}' is made of a query, which only the bundled database sources can run",
                  queries.members()[0].first);
    }
    config.set("queries", std::move(queries));
  }
  if (endpoint.uses_standard_stream() && capabilities().standard_input) {
    if (!input_) input_.emplace();
    endpoint.spooled_input = input_->path();
    config.set("path", endpoint.spooled_input);
    if (!config.contains("stream")) config.set("stream", "stdin");
  }
  return source_.emplace(connection_, std::move(endpoint), home_, warnings_);
}

Connector& Pipeline::destination() {
  if (!destination_) destination_.emplace(connection_, connection_.destination, home_, warnings_);
  return *destination_;
}

}  // namespace culvert::orchestrator
