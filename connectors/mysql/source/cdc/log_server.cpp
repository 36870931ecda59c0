#include "connectors/mysql/source/cdc/log_server.hpp"

#include <algorithm>
#include <utility>

#include "protocol/decimal.hpp"

namespace culvert::mysql_source::cdc {
namespace {

using binlog::append_little;

constexpr int dump_command = 18;
constexpr int dump_gtids_command = 30;
constexpr std::uint64_t ends_at_end = 1;
constexpr std::uint64_t goes_by_gtids = 4;
/// The server would disconnect a replica that has our id, but none has this one.
constexpr std::uint64_t our_server_id = 0;
constexpr std::uint64_t first_offset = 4;

std::int64_t to_integer(const SqlValue& text) {
  return parse_integer(text.value_or("")).value_or(0);
}

bool has_transactions(Connection& connection, const LogSettings& settings,
                      const binlog::GtidSet& read) {
  const std::vector<std::string> domains = read.domains();
  if (!connection.is_mariadb()) {
    return domains.empty() && settings["gtid_mode"] == "ON" &&
           connection.query("SELECT GTID_SUBSET($1, @@global.gtid_executed)",
                            {read.text()})[0][0] == "1";
  }
  // MariaDB checks the rest itself, but passes over a domain that it has never seen.
  const auto written = binlog::GtidSet::parse(settings["gtid_binlog_pos"]);
  return written && !domains.empty() && std::ranges::includes(written->domains(), domains);
}

}  // namespace

LogSettings LogSettings::of(Connection& connection) {
  LogSettings settings;
  for (const SqlRow& row : connection.query(R"(
      SHOW GLOBAL VARIABLES WHERE variable_name IN (
        'log_bin', 'binlog_format', 'binlog_row_image', 'binlog_row_value_options', 'gtid_mode',
        'gtid_binlog_pos', 'log_slave_updates', 'log_replica_updates', 'server_id', 'server_uuid',
        'lower_case_table_names', 'innodb_native_foreign_keys'))"))
    settings.variables[*row[0]] = row[1].value_or("");
  return settings;
}

std::string LogSettings::operator[](const std::string& name) const {
  return variables.contains(name) ? variables.at(name) : "";
}

StreamId LogSettings::comparable(const StreamId& table) const {
  if ((*this)["lower_case_table_names"] == "0") return table;
  return {fold_case(table.name), fold_case(table.space)};
}

LogEnd LogEnd::of(Connection& connection, const LogSettings& settings) {
  const bool has_new_name = !connection.is_mariadb() && connection.version() >= 8'02'00;
  const SqlRow row =
      connection.query(has_new_name ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS").at(0);
  return {{*row[0], static_cast<std::uint64_t>(to_integer(row[1]))},
          settings["gtid_mode"] == "ON" ? binlog::GtidSet::parse(*row.at(4)) : std::nullopt,
          to_integer(connection.query(
              "SELECT TIMESTAMPDIFF(MICROSECOND, '1970-01-01', UTC_TIMESTAMP(6))")[0][0]),
          row[2].value_or(""),
          row[3].value_or("")};
}

LogEnd LogEnd::of_snapshot(Connection& connection, const LogSettings& settings) {
  LogEnd end = of(connection, settings);
  // MySQL's writers are waiting, so for our tables the end is exact.
  if (!connection.is_mariadb()) return end;
  const std::vector<SqlRow> rows = connection.query("SHOW SESSION STATUS LIKE 'binlog_snapshot_%'");
  end.place = {*rows.at(0)[1], static_cast<std::uint64_t>(to_integer(rows.at(1)[1]))};
  return end;
}

bool LogEnd::has_changes_of(const std::string& database) const {
  const auto lists = [&](const std::string& names) {
    return std::ranges::count(split(names, ','), database) > 0;
  };
  return only_databases.empty() ? !lists(ignored_databases) : lists(only_databases);
}

std::string locate(Connection& connection, const LogSettings& settings, SharedState& state) {
  const FilePlace place = state.place;
  std::string fault =
      "this is not the server that was read before, and there are no GTIDs to go by";
  if (state.server == settings.server() && !place.file.empty()) {
    const std::vector<SqlRow> files = connection.query("SHOW BINARY LOGS");
    const auto file =
        std::ranges::find(files, place.file, [](const SqlRow& row) { return *row[0]; });
    const bool is_purged = place.file_number() < FilePlace{*files.at(0)[0]}.file_number();
    if (!is_purged && (file == files.end() || std::cmp_less(to_integer((*file)[1]), place.offset)))
      return "the server's log ends before the saved position (was it restored from a backup?)";
    // A request has only 32 bits for the offset.
    if (!is_purged && place.offset <= UINT32_MAX) return "";
    fault = fmt::format(
        "the server has purged its log {} (binlog_expire_logs_seconds says how long it keeps one)",
        place.file);
  }
  if (!state.gtids || state.gtids->empty()) return fault;
  if (state.server != settings.server()) state.prepared.clear();
  state.server = settings.server();
  state.place = {};
  if (has_transactions(connection, settings, *state.gtids)) return "";
  return "the server lacks transactions that were read before (is it another, or was it restored?)";
}

LogDump::LogDump(const mysql::Server& server) : connection_(server, Connection::Purpose::reading) {
  // Otherwise the server takes us for an old replica, and leaves out what that would not know.
  connection_.execute(R"(
      SET @master_binlog_checksum = @@global.binlog_checksum,
          @source_binlog_checksum = @@global.binlog_checksum, @mariadb_slave_capability = 4)");
}

LogDump::LogDump(const mysql::Server& server, const FilePlace& start) : LogDump(server) {
  request(start);
}

LogDump::LogDump(const mysql::Server& server, const binlog::GtidSet& already_read)
    : LogDump(server) {
  if (connection_.is_mariadb()) {
    connection_.execute("SET @slave_connect_state = $1, @slave_gtid_strict_mode = 1",
                        {already_read.text()});
    request({"", first_offset});
    return;
  }
  const std::string gtids = already_read.encoded();
  std::string arguments;
  append_little(arguments, ends_at_end | goes_by_gtids, 2);
  append_little(arguments, our_server_id, 4);
  append_little(arguments, 0, 4);  // The length of a file's name.
  append_little(arguments, first_offset, 8);
  append_little(arguments, gtids.size(), 4);
  connection_.send_command(dump_gtids_command, arguments + gtids);
}

void LogDump::request(const FilePlace& start) {
  std::string arguments;
  append_little(arguments, start.offset, 4);
  append_little(arguments, ends_at_end, 2);
  append_little(arguments, our_server_id, 4);
  connection_.send_command(dump_command, arguments + start.file);
}

bool LogDump::next(const binlog::Decoder::Handler& handle) {
  const std::optional<std::string_view> packet = connection_.read_event();
  if (packet) decoder_.decode(*packet, handle);
  return packet.has_value();
}

std::int64_t creation_of(const mysql::Server& server, const FilePlace& place) {
  std::optional<std::int64_t> created;
  const auto note = [&](const binlog::Event& event) {
    if (const auto* start = std::get_if<binlog::FileStart>(&event)) created = start->created;
  };
  for (LogDump dump(server, place); !created;) {
    if (!dump.next(note)) throw cut_off_error();
  }
  return *created;
}

}  // namespace culvert::mysql_source::cdc
