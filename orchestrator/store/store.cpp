#include "orchestrator/store/store.hpp"

#include <algorithm>
#include <array>

#include "orchestrator/events/log.hpp"
#include "protocol/decimal.hpp"
#include "protocol/error.hpp"
#include "protocol/temporal.hpp"

namespace culvert::orchestrator {
namespace {

constexpr std::int64_t format_version = 2;
/// Of each connection. A sync every minute would otherwise grow the file without end.
constexpr std::int64_t kept_runs = 1000;

constexpr std::string_view is_successful_sync =
    "command = 'sync' AND json_extract(report, '$.status') = 'succeeded'";
constexpr std::array tables_of_state{"states", "streams", "rotated_settings"};

constexpr std::array format_1{
    "CREATE TABLE runs (id INTEGER PRIMARY KEY AUTOINCREMENT, connection TEXT NOT NULL,"
    " command TEXT NOT NULL, started_at INTEGER NOT NULL, ended_at INTEGER, report TEXT)",
    "CREATE INDEX runs_by_connection ON runs (connection, id)",
    "CREATE TABLE states (connection TEXT, connector TEXT, state TEXT NOT NULL,"
    " PRIMARY KEY (connection, connector))",
    "CREATE TABLE streams (connection TEXT, connector TEXT, name TEXT, namespace TEXT,"
    " generation INTEGER NOT NULL, table_name TEXT NOT NULL, overwritten INTEGER NOT NULL,"
    " PRIMARY KEY (connection, connector, name, namespace))",
    "CREATE TABLE rotated_settings (connection TEXT, connector TEXT, name TEXT,"
    " replaces TEXT NOT NULL, value TEXT NOT NULL, PRIMARY KEY (connection, connector, name))"};

constexpr std::array from_format_1{"ALTER TABLE streams ADD has_rows INTEGER NOT NULL DEFAULT 1",
                                   "ALTER TABLE streams ADD unsettled INTEGER NOT NULL DEFAULT 0",
                                   "ALTER TABLE streams ADD fields TEXT NOT NULL DEFAULT 'null'"};

std::optional<std::int64_t> integer_of(const SqlValue& value) {
  return parse_integer(value.value_or(""));
}

std::optional<PastRun> first_of(std::vector<PastRun> runs) {
  return runs.empty() ? std::nullopt : std::optional(std::move(runs[0]));
}

}  // namespace

Store::Store(const std::string& path, Renaming renaming)
    : database_(path, SqliteDatabase::Access::create,
                {.on_wait = [](const std::string& text) { log(LogLevel::info, text); }}) {
  const auto version = [&] { return *integer_of(database_.query("PRAGMA user_version")[0][0]); };
  // A replaced credential must not linger in a free page.
  database_.execute("PRAGMA secure_delete = ON");
  if (version() < format_version) {
    in_transaction([&] {
      const std::int64_t found = version();  // Another run may have got here first.
      if (found >= format_version) return;
      if (found == 0) {
        for (const char* statement : format_1) database_.execute(statement);
      }
      for (const char* statement : from_format_1) database_.execute(statement);
      database_.execute(fmt::format("PRAGMA user_version = {}", format_version));
    });
  }
  if (version() != format_version) {
    throw Error(ErrorKind::configuration,
                "{} has format {}, and this culvert reads format {}. Upgrade culvert", path,
                version(), format_version);
  }
  const std::string anything_of_its_own = fmt::format(
      "SELECT 1 FROM states WHERE connection = $1 UNION ALL SELECT 1 FROM streams WHERE connection "
      "= $1"
      " UNION ALL SELECT 1 FROM runs WHERE connection = $1 AND {} LIMIT 1",
      is_successful_sync);
  if (!renaming.from.empty() && database_.query(anything_of_its_own, {renaming.to}).empty())
    renaming_ = std::move(renaming);
}

void Store::in_transaction(const std::function<void()>& work) {
  database_.execute("BEGIN IMMEDIATE");
  try {
    work();
    database_.execute("COMMIT");
  } catch (...) {
    if (database_.in_transaction()) database_.execute("ROLLBACK");
    throw;
  }
}

std::int64_t Store::begin_run(const std::string& connection, const std::string& command,
                              const std::function<void(std::int64_t)>& announce) {
  std::int64_t id = 0;
  in_transaction([&] {
    if (!renaming_.from.empty()) {
      const auto rename_in = [&](const char* table) {
        database_.execute(
            fmt::format("UPDATE OR REPLACE {} SET connection = $1 WHERE connection = $2", table),
            {renaming_.to, renaming_.from});
      };
      std::ranges::for_each(tables_of_state, rename_in);
      rename_in("runs");
    }
    id = *integer_of(database_.query(
        "INSERT INTO runs (connection, command, started_at) VALUES ($1, $2, $3) RETURNING id",
        {connection, command, std::to_string(epoch_millis_now())})[0][0]);
    // The last success stays, however many failures follow it.
    database_.execute(
        fmt::format("DELETE FROM runs WHERE connection = $1 AND id <= (SELECT id FROM runs"
                    " WHERE connection = $1 ORDER BY id DESC LIMIT 1 OFFSET $2) AND id IS NOT"
                    " (SELECT id FROM runs WHERE connection = $1 AND {} ORDER BY id DESC LIMIT 1)",
                    is_successful_sync),
        {connection, std::to_string(kept_runs)});
    announce(id);
  });
  renaming_ = {};
  return id;
}

void Store::end_run(std::int64_t id, const Json& report) {
  database_.execute("UPDATE runs SET ended_at = coalesce(ended_at, $1), report = $2 WHERE id = $3",
                    {std::to_string(epoch_millis_now()), report.dump(), std::to_string(id)});
}

void Store::delete_run(std::int64_t id) {
  database_.execute("DELETE FROM runs WHERE id = $1", {std::to_string(id)});
}

std::vector<PastRun> Store::runs_where(const std::string& connection, std::string_view clauses) {
  std::vector<PastRun> runs;
  for (const SqlRow& row : database_.query(
           fmt::format("SELECT id, command, started_at, ended_at - started_at, report FROM runs"
                       " WHERE connection = $1 {}",
                       clauses),
           {stored_name(connection)})) {
    runs.push_back({*integer_of(row[0]), *row[1], *integer_of(row[2]), integer_of(row[3]),
                    Json::parse(row[4].value_or("null"))});
  }
  return runs;
}

std::vector<PastRun> Store::runs(const std::string& connection, std::int64_t limit) {
  return runs_where(connection, fmt::format("ORDER BY id DESC LIMIT {}", limit));
}

std::optional<PastRun> Store::last_ended_run(const std::string& connection) {
  return first_of(runs_where(connection,
                             "AND ended_at IS NOT NULL AND command IN ('sync', 'remove') ORDER BY "
                             "ended_at DESC, id DESC LIMIT 1"));
}

std::optional<PastRun> Store::last_successful_sync(const std::string& connection) {
  return first_of(
      runs_where(connection, fmt::format("AND {} ORDER BY id DESC LIMIT 1", is_successful_sync)));
}

std::vector<PastRun> Store::unfinished_syncs(const std::string& connection) {
  return runs_where(connection, "AND ended_at IS NULL AND command = 'sync' ORDER BY id");
}

void Store::forget(const std::string& connection) {
  in_transaction([&] {
    for (const char* table : tables_of_state)
      database_.execute(fmt::format("DELETE FROM {} WHERE connection = $1", table),
                        {stored_name(connection)});
  });
}

SavedState Store::state(const StoreKey& key) {
  const auto rows =
      database_.query("SELECT state FROM states WHERE connection = $1 AND connector = $2",
                      {stored_name(key.connection), key.connector});
  return rows.empty() ? SavedState() : SavedState::from_json(Json::parse(*rows[0][0]));
}

void Store::change_state(const StoreKey& key, const std::function<void(SavedState&)>& change) {
  in_transaction([&] {
    SavedState saved = state(key);
    change(saved);
    // Always typed, because a bare LEGACY value could be mistaken for a list of states.
    Json typed = Json::array();
    for (const Checkpoint& checkpoint : saved.checkpoints()) typed.push_back(checkpoint.to_json());
    database_.execute("REPLACE INTO states VALUES ($1, $2, $3)",
                      {stored_name(key.connection), key.connector, typed.dump()});
  });
}

bool Store::has_other_state(const StoreKey& key) {
  return !database_
              .query(
                  "SELECT 1 FROM states WHERE connection = $1 AND connector <> $2"
                  " AND state <> '[]'",
                  {stored_name(key.connection), key.connector})
              .empty();
}

WrittenStreams Store::written_streams(const StoreKey& key) {
  WrittenStreams streams;
  for (const SqlRow& row :
       database_.query("SELECT name, namespace, generation, table_name, overwritten, has_rows,"
                       " unsettled, fields FROM streams WHERE connection = $1 AND connector = $2",
                       {stored_name(key.connection), key.connector})) {
    streams[{*row[0], *row[1]}] = {*integer_of(row[2]), *row[3],       row[4] == "1",
                                   row[5] == "1",       row[6] == "1", Json::parse(*row[7])};
  }
  return streams;
}

void Store::save_written_streams(const StoreKey& key, const WrittenStreams& streams) {
  in_transaction([&] {
    for (const auto& [id, stream] : streams) {
      database_.execute(
          "REPLACE INTO streams VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10)",
          {stored_name(key.connection), key.connector, id.name, id.space,
           std::to_string(stream.generation), stream.table, stream.overwritten ? "1" : "0",
           stream.has_rows ? "1" : "0", stream.unsettled ? "1" : "0", stream.fields.dump()});
    }
  });
}

std::vector<RotatedSetting> Store::rotated_settings(const StoreKey& key) {
  std::vector<RotatedSetting> settings;
  for (const SqlRow& row : database_.query("SELECT name, replaces, value FROM rotated_settings"
                                           " WHERE connection = $1 AND connector = $2",
                                           {stored_name(key.connection), key.connector})) {
    settings.push_back({*row[0], *row[1], Json::parse(*row[2])});
  }
  return settings;
}

void Store::save_rotated_settings(const StoreKey& key,
                                  const std::vector<RotatedSetting>& settings) {
  in_transaction([&] {
    for (const RotatedSetting& setting : settings) {
      database_.execute("REPLACE INTO rotated_settings VALUES ($1, $2, $3, $4, $5)",
                        {stored_name(key.connection), key.connector, setting.name, setting.replaces,
                         setting.value.dump()});
    }
  });
}

}  // namespace culvert::orchestrator
