#pragma once

#include <optional>
#include <string>

#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/source/cdc/position.hpp"
#include "connectors/postgres/source/cdc/shared_state.hpp"
#include "protocol/upkeep.hpp"

namespace culvert::postgres_source::cdc {

postgres::Connection connect_for_replication(const postgres::Server& server);

/// A view of the database that is current to exactly `lsn`.
struct ExportedSnapshot {
  postgres::Connection exporter;  ///< The snapshot can be imported while this stays open and idle.
  std::string name;
  Lsn lsn = 0;
};

/// A replication slot: the server keeps the log from its confirmed position on. Call its methods
/// outside a transaction on `connection`.
class Slot {
 public:
  struct Status {
    Lsn confirmed = 0;
    std::string loss;  ///< Why the server has given it up; empty if it has not.
  };

  /// An empty `name` stands for the default, which is made from `connection_name`.
  Slot(postgres::Connection& connection, postgres::Server server, std::string name,
       std::string_view connection_name);

  static void require_valid_name(const std::string& name);
  const std::string& name() const { return name_; }

  /// Empty if it does not exist. Waits for an earlier reader to let go of it.
  std::optional<Status> status();
  /// Lets the server remove the log before `lsn`, for good.
  void confirm(Lsn lsn);
  /// Creates the slot if it is absent or lost. Waits for transactions that are writing to end.
  ExportedSnapshot export_snapshot();
  /// Sends the transactions that commit at or after `start`, as get_copy_data().
  postgres::Connection start_reading(Lsn start, const std::string& publication);
  /// Empty if it does not exist.
  std::optional<RetainedLog> retained_log();
  /// It must exist, and be free.
  void drop();
  /// Moves `other`, with its position, to this slot's name. If this one exists, `other` is what an
  /// interrupted move has left.
  void take_over(Slot& other);

 private:
  postgres::Connection& connection_;
  postgres::Server server_;
  std::string name_;
};

/// Commits a marker. Its `start` is after every commit so far, and up to there the log can be read
/// without waiting.
Marker mark_end_of_log(postgres::Connection& connection);

}  // namespace culvert::postgres_source::cdc
