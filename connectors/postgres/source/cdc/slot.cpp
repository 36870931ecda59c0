#include "connectors/postgres/source/cdc/slot.hpp"

#include <algorithm>
#include <chrono>
#include <thread>
#include <utility>

#include "connectors/postgres/source/snapshot.hpp"
#include "connectors/postgres/source/values.hpp"
#include "support/digest.hpp"

namespace culvert::postgres_source::cdc {
namespace {

using namespace std::chrono_literals;

/// The server's process for a run that was killed lingers until it next writes to its client.
constexpr auto release_timeout = 10s;
constexpr auto release_poll_interval = 20ms;

constexpr std::size_t max_name_bytes = 63;

bool fits_name(char c) { return is_digit(c) || (c >= 'a' && c <= 'z') || c == '_'; }

/// Slots belong to the whole server, so the name has the database's in it.
std::string default_name(std::string_view connection_name, std::string_view database) {
  const std::string wanted = fmt::format("culvert_{}_{}", connection_name, database);
  std::string name = ascii_lower(wanted);
  std::ranges::replace_if(
      name, [](char c) { return !fits_name(c); }, '_');
  if (name == wanted && name.size() <= max_name_bytes) return name;
  const std::string suffix = "_" + md5_hex(wanted).substr(0, 6);
  return name.substr(0, max_name_bytes - suffix.size()) + suffix;
}

/// `reason` is pg_replication_slots.invalidation_reason, which came with PostgreSQL 17.
std::string describe_loss(const SqlValue& reason) {
  if (reason == "idle_timeout")
    return "was unused for too long (see idle_replication_slot_timeout)";
  if (!reason || reason == "wal_removed")
    return "has lost log that it needs (see max_slot_wal_keep_size)";
  return fmt::format("was invalidated ({})", *reason);
}

Lsn to_lsn(const SqlValue& text) { return parse_lsn(text.value_or("")).value_or(0); }

}  // namespace

postgres::Connection connect_for_replication(const postgres::Server& server) {
  postgres::Connection connection =
      connect(server, "replication", postgres::Connection::Protocol::replication);
  // We stop reading, and so answering, for as long as the destination is busy.
  connection.execute(output_settings(SettingScope::session) + "SET wal_sender_timeout = 0");
  return connection;
}

Slot::Slot(postgres::Connection& connection, postgres::Server server, std::string name,
           std::string_view connection_name)
    : connection_(connection), server_(std::move(server)), name_(std::move(name)) {
  if (name_.empty()) {
    name_ = default_name(connection_name, *connection.query("SELECT current_database()")[0][0]);
  }
  require_valid_name(name_);
}

void Slot::require_valid_name(const std::string& name) {
  if (name.size() <= max_name_bytes && std::ranges::all_of(name, fits_name)) return;
  throw Error(ErrorKind::configuration,
              "the slot's name '{}' may have only lower-case letters, digits and _, {} at most",
              name, max_name_bytes);
}

std::optional<Slot::Status> Slot::status() {
  const auto started = std::chrono::steady_clock::now();
  bool told = false;
  for (;; std::this_thread::sleep_for(release_poll_interval)) {
    const std::vector<SqlRow> rows = connection_.query(R"(
        SELECT plugin = 'pgoutput' AND database = current_database(), active_pid,
               confirmed_flush_lsn, wal_status = 'lost' OR restart_lsn IS NULL,
               to_json(s)->>'invalidation_reason'
        FROM pg_replication_slots s WHERE slot_name = $1)",
                                                       {name_});
    if (rows.empty()) return std::nullopt;
    const SqlRow& row = rows[0];
    if (row[0] != "t") {
      throw Error(ErrorKind::configuration,
                  "the replication slot '{}' is not a pgoutput slot of this database. Name another "
                  "in `slot`",
                  name_);
    }
    if (!row[1])
      return Status{to_lsn(row[2]), row[3] == "t" || row[4] ? describe_loss(row[4]) : ""};
    const auto waited = std::chrono::steady_clock::now() - started;
    if (waited >= LockWait::notice_after && !std::exchange(told, true)) {
      server_.wait.on_wait(
          fmt::format("waiting for the server's process {} to let go of the replication slot '{}'",
                      *row[1], name_));
    }
    if (waited < release_timeout) continue;
    throw Error(ErrorKind::transient,
                "the replication slot '{0}' is in use by the server's process {1}. If another "
                "connection uses it, give this one a `slot` of its own. If that is left from a run "
                "that lost its connection, run: SELECT pg_terminate_backend({1});",
                name_, *row[1]);
  }
}

void Slot::confirm(Lsn lsn) {
  connection_.execute(
      fmt::format("SET LOCAL statement_timeout = 0; SELECT pg_replication_slot_advance('{}', '{}')",
                  name_, format_lsn(lsn)));
}

ExportedSnapshot Slot::export_snapshot() {
  const std::optional<Status> found = status();
  const bool lost = found && !found->loss.empty();
  postgres::Connection exporter = connect_for_replication(server_);
  if (lost) exporter.execute("DROP_REPLICATION_SLOT " + quote_identifier(name_));
  // Only a new slot exports a snapshot. A temporary one goes with its connection.
  const std::string slot =
      found && !lost ? "culvert_snapshot_" + random_hex(8) + " TEMPORARY" : quote_identifier(name_);
  const SqlRow row =
      exporter.query("CREATE_REPLICATION_SLOT " + slot + " LOGICAL pgoutput EXPORT_SNAPSHOT").at(0);
  return {std::move(exporter), *row[2], to_lsn(row[1])};
}

postgres::Connection Slot::start_reading(Lsn start, const std::string& publication) {
  postgres::Connection log = connect_for_replication(server_);
  // Replication commands know no backslash escapes, so quote_literal() does not apply.
  log.execute(fmt::format(
      "START_REPLICATION SLOT {} LOGICAL {} (proto_version '1', publication_names '{}'{})",
      quote_identifier(name_), format_lsn(start),
      replace_all(quote_identifier(publication), "'", "''"),
      // Later versions leave out a transaction that has only a message, such as our marker.
      log.server_version() >= 140000 ? ", messages 'true'" : ""));
  return log;
}

std::optional<RetainedLog> Slot::retained_log() {
  const std::vector<SqlRow> rows = connection_.query(
      "SELECT coalesce(pg_current_wal_lsn() - restart_lsn, 0) FROM pg_replication_slots WHERE "
      "slot_name = $1",
      {name_});
  if (rows.empty()) return std::nullopt;
  return RetainedLog{name_, to_integer(rows[0][0])};
}

void Slot::drop() { connection_.query("SELECT pg_drop_replication_slot($1)", {name_}); }

void Slot::take_over(Slot& other) {
  const std::optional<Status> theirs = other.status();
  if (!theirs) return;
  if (theirs->loss.empty() && !status())
    connection_.query("SELECT pg_copy_logical_replication_slot($1, $2)", {other.name_, name_});
  other.drop();
}

Marker mark_end_of_log(postgres::Connection& connection) {
  // Only flushed log can be read, and a commit with synchronous_commit off is visible before it is
  // flushed. Committing an empty message flushes all that is before it, and touches no table.
  const std::string clock =
      "(extract(epoch FROM clock_timestamp() - '2000-01-01Z') * 1000000)::bigint";
  const SqlRow before = connection.query(
      "SET LOCAL synchronous_commit = local; "
      "SELECT pg_logical_emit_message(true, 'culvert', ''), pg_current_xact_id()::xid, " +
      clock)[0];
  const SqlRow after = connection.query("SELECT pg_current_wal_insert_lsn(), " + clock)[0];
  return {to_lsn(before[0]), to_lsn(after[0]), to_integer(before[2]), to_integer(after[1]),
          static_cast<std::uint32_t>(to_integer(before[1]))};
}

}  // namespace culvert::postgres_source::cdc
