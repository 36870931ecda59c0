#pragma once

// What `replication: cdc` adds to the config, to `check` and to `discover`.

#include <optional>
#include <string>

#include "connectors/postgres/source/relation.hpp"
#include "connectors/sdk/emitter.hpp"

namespace culvert::postgres_source::cdc {

struct Settings {
  postgres::Server server;  ///< For replication connections.
  std::string slot;         ///< Empty: the default.
  std::string publication;

  /// Empty unless `config` asks for change capture.
  static std::optional<Settings> from_config(const Json& config);
};

/// Throws a configuration Error, with the statement to run, unless the user can read the log.
void require_logical_replication(postgres::Connection& connection, const Settings& settings);

/// It does not know which streams are selected, so for faults of single tables it only warns.
void check(postgres::Connection& connection, const Settings& settings, const Relations& relations,
           Emitter& out);

Catalog discover(postgres::Connection& connection, const Settings& settings,
                 const Relations& relations, Emitter& out);

}  // namespace culvert::postgres_source::cdc
