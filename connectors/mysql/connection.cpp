#include "connectors/mysql/connection.hpp"

#include <errmsg.h>
#include <mysql.h>
#include <mysqld_error.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <utility>

#include "protocol/decimal.hpp"

namespace culvert::mysql {
namespace {

bool means_lost_connection(unsigned code) {
  return code == CR_SERVER_GONE_ERROR || code == CR_SERVER_LOST || code == ER_SERVER_SHUTDOWN ||
         code == ER_CONNECTION_KILLED || code == ER_QUERY_INTERRUPTED || code == CR_ERR_NET_READ ||
         code == CR_ERR_NET_WRITE;
}

/// The kind of an error, and the remedy to add to its message.
std::pair<ErrorKind, const char*> classify(unsigned code, std::string_view sqlstate, bool connected,
                                           Connection::Purpose purpose) {
  // Once it is connected, the library reports a closed socket as a failure of TLS.
  if (means_lost_connection(code) || (connected && code == CR_SSL_CONNECTION_ERROR)) {
    return {ErrorKind::transient, ""};
  }
  switch (code) {
    case CR_CONNECTION_ERROR:
    case CR_CONN_HOST_ERROR:
      return {ErrorKind::transient, ". Check the host and port in the `url`"};
    case ER_CON_COUNT_ERROR:
    case ER_TABLE_DEF_CHANGED:
    case ER_LOCK_DEADLOCK: return {ErrorKind::transient, ""};
    case ER_LOCK_WAIT_TIMEOUT:
      return {
          ErrorKind::transient,
          ". End the transactions that hold the table, or raise the connector's `lock_timeout`"};
    case CR_UNKNOWN_HOST:
    case ER_ACCESS_DENIED_ERROR:
    case ER_ACCESS_DENIED_NO_PASSWORD_ERROR: return {ErrorKind::configuration, ". Check the `url`"};
    case CR_SSL_CONNECTION_ERROR:
      return {ErrorKind::configuration, ". Check ssl-mode and ssl-ca in the `url`"};
    case ER_BAD_DB_ERROR: return {ErrorKind::configuration, ". Create it, or correct the `url`"};
    case ER_DBACCESS_DENIED_ERROR:
    case ER_TABLEACCESS_DENIED_ERROR:
      if (purpose == Connection::Purpose::reading) return {ErrorKind::configuration, ""};
      return {ErrorKind::configuration,
              ". The user needs SELECT, INSERT, UPDATE, DELETE, CREATE, DROP, ALTER, INDEX and "
              "CREATE TEMPORARY TABLES on the database"};
    case ER_OPTION_PREVENTS_STATEMENT:
      return {ErrorKind::configuration, ". Connect to the primary"};
    case ER_TOO_BIG_ROWSIZE:
    case ER_TOO_MANY_FIELDS:
      return {ErrorKind::data,
              ". Choose fewer fields with `columns:` or `exclude:`, which take globs, or set "
              "`tables: raw`"};
    case ER_WARN_ALLOWED_PACKET_OVERFLOWED:
      return {ErrorKind::data, ". Raise the server's max_allowed_packet"};
    case ER_DISK_FULL:
    case ER_RECORD_FILE_FULL: return {ErrorKind::system, ". Check the server's free disk space"};
    default: break;
  }
  const bool refused_value =
      sqlstate.starts_with("22") || sqlstate.starts_with("23") || sqlstate == "45000";
  if (refused_value) return {ErrorKind::data, ""};
  return {connected ? ErrorKind::system : ErrorKind::configuration, ""};
}

/// A server that dies during the handshake gives the same code as a wrong certificate.
bool is_broken_off(std::string_view message) {
  return std::ranges::any_of(
      std::array{"Connection reset", "Broken pipe", "unexpected eof", "error: Success"},
      [&](const char* words) { return message.find(words) != std::string_view::npos; });
}

const char* unless_empty(const std::string& text) { return text.empty() ? nullptr : text.c_str(); }

}  // namespace

bool ServerError::is_lock_timeout() const { return code_ == ER_LOCK_WAIT_TIMEOUT; }

bool ServerError::is_lost_connection() const {
  return means_lost_connection(code_) || code_ == CR_SSL_CONNECTION_ERROR;
}

bool ServerError::is_denial() const {
  return code_ == ER_ACCESS_DENIED_ERROR || code_ == ER_DBACCESS_DENIED_ERROR ||
         code_ == ER_TABLEACCESS_DENIED_ERROR || code_ == ER_COLUMNACCESS_DENIED_ERROR ||
         code_ == ER_SPECIFIC_ACCESS_DENIED_ERROR;
}

bool ServerError::is_database_denial() const { return code_ == ER_DBACCESS_DENIED_ERROR; }

bool ServerError::is_unreadable_log() const {
  return code_ == ER_MASTER_FATAL_ERROR_READING_BINLOG;
}

bool ServerError::is_missing_table() const {
  return code_ == ER_NO_SUCH_TABLE || code_ == ER_BAD_DB_ERROR;
}

void Result::Free::operator()(st_mysql_res* result) const { mysql_free_result(result); }

Result::Result(Connection& connection)
    : connection_(&connection), result_(mysql_use_result(connection.handle_.get())) {
  if (!result_) connection.fail();
}

bool Result::next() {
  values_ = mysql_fetch_row(result_.get());
  if (values_ == nullptr && mysql_errno(connection_->handle_.get()) != 0) connection_->fail();
  sizes_ = mysql_fetch_lengths(result_.get());
  return values_ != nullptr;
}

std::vector<ResultColumn> Result::columns() const {
  constexpr unsigned binary_charset = 63;
  std::vector<ResultColumn> columns;
  for (unsigned i = 0; i < mysql_num_fields(result_.get()); ++i) {
    const MYSQL_FIELD& field = *mysql_fetch_field_direct(result_.get(), i);
    columns.push_back({{field.name, field.name_length},
                       field.type,
                       (field.flags & UNSIGNED_FLAG) != 0,
                       field.charsetnr == binary_charset,
                       (field.flags & (ENUM_FLAG | SET_FLAG)) != 0,
                       field.length,
                       field.decimals});
    for (const auto key : {MARIADB_FIELD_ATTR_DATA_TYPE_NAME, MARIADB_FIELD_ATTR_FORMAT_NAME}) {
      MARIADB_CONST_STRING text{};
      if (mariadb_field_attr(&text, &field, key) == 0 && text.length > 0)
        columns.back().extended_type.assign(text.str, text.length);
    }
  }
  return columns;
}

void Connection::Close::operator()(st_mysql* handle) const { mysql_close(handle); }

Connection::Connection(const Server& server, Purpose purpose)
    : handle_(mysql_init(nullptr)), purpose_(purpose) {
  if (!handle_) throw std::bad_alloc();
  connect(server);
  if (mariadb_connection(handle_.get()) != 0) product_ = "MariaDB";
  constexpr unsigned long first_mysql = 8'00'17;
  constexpr unsigned long first_mariadb = 10'06'00;
  if (version() < (is_mariadb() ? first_mariadb : first_mysql)) {
    throw Error(ErrorKind::configuration,
                "the server is {} {}. Culvert needs MySQL 8.0.17 or MariaDB 10.6, or later",
                product_, mysql_get_server_info(handle_.get()));
  }
  serve_loads();
  prepare_session(server.wait);
}

void Connection::connect(const Server& server) {
  MYSQL* const handle = handle_.get();
  const auto set = [&](mysql_option option, auto value) { mysql_options(handle, option, &value); };
  mysql_options(handle, MYSQL_READ_DEFAULT_GROUP, "culvert");
  set(MYSQL_OPT_CONNECT_TIMEOUT, 30U);
  set(MYSQL_OPT_LOCAL_INFILE, purpose_ == Purpose::loading ? 1U : 0U);
  // Otherwise "localhost" would mean the default socket, whatever the port.
  if (!server.host.empty() && server.socket.empty()) set(MYSQL_OPT_PROTOCOL, MYSQL_PROTOCOL_TCP);
  if (server.tls != TlsMode::disabled) {
    mysql_ssl_set(handle, unless_empty(server.tls_key), unless_empty(server.tls_certificate),
                  unless_empty(server.tls_authority), nullptr, nullptr);
    set(MYSQL_OPT_SSL_ENFORCE, my_bool{1});
  }
  set(MYSQL_OPT_SSL_VERIFY_SERVER_CERT, static_cast<my_bool>(server.tls == TlsMode::verified));

  if (mysql_real_connect(handle, unless_empty(server.host), unless_empty(server.user),
                         server.password ? server.password->c_str() : nullptr,
                         unless_empty(server.database), server.port, unless_empty(server.socket),
                         CLIENT_FOUND_ROWS) == nullptr) {
    const unsigned code = is_broken_off(mysql_error(handle)) ? CR_SERVER_LOST : mysql_errno(handle);
    const auto [kind, remedy] = classify(code, mysql_sqlstate(handle), false, purpose_);
    throw Error(kind, "cannot connect to MySQL: {}{}", mysql_error(handle), remedy);
  }
  if (server.tls >= TlsMode::required && mysql_get_ssl_cipher(handle) == nullptr) {
    throw Error(ErrorKind::configuration,
                "the server does not offer TLS, which the ssl-mode in the `url` requires");
  }
  // An option file may have asked for it.
  set(MYSQL_OPT_RECONNECT, my_bool{0});
}

void Connection::serve_loads() {
  const auto open = [](void** context, const char* /*name*/, void* load) {
    *context = load;
    return static_cast<Load*>(load)->feed == nullptr ? 1 : 0;
  };
  const auto read = [](void* context, char* buffer, unsigned size) {
    Load& load = *static_cast<Load*>(context);
    try {
      if (load.unsent.empty()) load.unsent = (*load.feed)();
    } catch (const std::exception&) {
      load.failure = std::current_exception();
    }
    const std::size_t count = load.unsent.copy(buffer, size);
    load.unsent.remove_prefix(count);
    return static_cast<int>(count);
  };
  const auto explain = [](void* /*context*/, char* message, unsigned size) {
    *fmt::format_to_n(message, size - 1, "the server asked for a file of this machine").out = '\0';
    return CR_UNKNOWN_ERROR;
  };
  mysql_set_local_infile_handler(
      handle_.get(), open, read, [](void*) {}, explain, &load_);
}

void Connection::prepare_session(const LockWait& wait) {
  if (mysql_set_character_set(handle_.get(), "utf8mb4") != 0) fail();
  // A connection is idle, or in the middle of a LOAD DATA, for as long as the source likes. The
  // timeouts are the longest that a server on any system takes.
  execute(fmt::format(R"(
      SET time_zone = '+00:00', autocommit = 1,
          sql_mode = 'STRICT_ALL_TABLES,NO_ENGINE_SUBSTITUTION,NO_AUTO_VALUE_ON_ZERO,ALLOW_INVALID_DATES',
          sql_safe_updates = 0, sql_auto_is_null = 0, completion_type = 0,
          max_sort_length = 1024, sql_big_selects = 1, sql_select_limit = 18446744073709551615, {0} = 0,
          wait_timeout = 2147483, net_read_timeout = 2147483, net_write_timeout = 2147483,
          lock_wait_timeout = {1}, innodb_lock_wait_timeout = {1})",
                      is_mariadb() ? "max_statement_time" : "max_execution_time",
                      std::chrono::ceil<std::chrono::seconds>(wait.limit).count()));
  if (purpose_ == Purpose::reading) {
    execute("SET SESSION TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY");
    // A key that the server has added to a table is in its log, whatever the catalog shows.
    if (!is_mariadb() && version() >= 8'00'30)
      execute("SET show_gipk_in_create_table_and_information_schema = ON");
    max_statement_bytes_ = SIZE_MAX;
    return;
  }
  execute(fmt::format("SET collation_connection = '{}'", binary_collation()));
  // Stricter levels lock the gaps between rows, and so the rows of other streams' runs.
  execute("SET SESSION TRANSACTION ISOLATION LEVEL READ COMMITTED");

  const SqlRow limits = query("SELECT @@local_infile, @@max_allowed_packet").at(0);
  allows_load_data_ = limits[0] == "1";
  constexpr std::size_t packet_header_bytes = 16;
  max_statement_bytes_ =
      static_cast<std::size_t>(parse_integer(*limits[1]).value()) - packet_header_bytes;
}

unsigned long Connection::version() const { return mysql_get_server_version(handle_.get()); }

std::string Connection::binary_collation() const {
  return is_mariadb() ? "utf8mb4_nopad_bin" : "utf8mb4_0900_bin";
}

bool Connection::in_transaction() const {
  return (handle_->server_status & SERVER_STATUS_IN_TRANS) != 0;
}

void Connection::send(std::string_view sql, const SqlRow& parameters) {
  std::string filled;
  if (!parameters.empty()) sql = filled = with_parameters(sql, parameters);
  // The server would close the connection, often before it says why.
  if (sql.size() > max_statement_bytes_) {
    throw Error(ErrorKind::data,
                "a row needs a statement of {} bytes, which is more than the server's "
                "max_allowed_packet. Raise that{}",
                sql.size(), allows_load_data_ ? "" : ", or set local_infile = ON");
  }
  if (mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0) fail();
}

std::int64_t Connection::execute(std::string_view sql, const SqlRow& parameters) {
  query(sql, parameters);
  return static_cast<std::int64_t>(mysql_affected_rows(handle_.get()));
}

std::vector<SqlRow> Connection::query(std::string_view sql, const SqlRow& parameters) {
  return collect_rows([&](const RowVisitor& visit) { scan(sql, parameters, visit); });
}

void Connection::scan(std::string_view sql, const SqlRow& parameters, const RowVisitor& visit) {
  send(sql, parameters);
  const unsigned columns = mysql_field_count(handle_.get());
  if (columns == 0) return;
  for (Result result(*this); result.next();) {
    SqlRow row(columns);
    for (unsigned i = 0; i < columns; ++i) row[i] = result[i];
    visit(row);
  }
}

Result Connection::open(std::string_view sql) {
  send(sql, {});
  return Result(*this);
}

void Connection::send_command(int command, std::string_view arguments) {
  MYSQL* const handle = handle_.get();
  // The library's own functions for this cannot ask MySQL for the log after some GTIDs.
  if (handle->methods->db_command(handle, static_cast<enum_server_command>(command),
                                  arguments.data(), arguments.size(), 1, nullptr) != 0)
    fail();
}

std::optional<std::string_view> Connection::read_event() {
  const unsigned long size = mysql_net_read_packet(handle_.get());
  // The library gives -1 as 32 bits.
  if (size == 0 || size >= UINT32_MAX) fail();
  const std::string_view packet(reinterpret_cast<const char*>(handle_->net.read_pos), size);
  return packet[0] == '\0' ? std::optional(packet.substr(1)) : std::nullopt;
}

std::int64_t Connection::load_data(std::string_view sql, const Feed& feed) {
  load_ = {&feed};
  const bool failed = mysql_real_query(handle_.get(), sql.data(), sql.size()) != 0;
  if (const auto failure = std::exchange(load_, {}).failure) std::rethrow_exception(failure);
  if (failed) fail();
  return static_cast<std::int64_t>(mysql_affected_rows(handle_.get()));
}

std::string Connection::first_warning(Warnings which) {
  if (mysql_warning_count(handle_.get()) == 0) return "";
  for (const SqlRow& row : query("SHOW WARNINGS")) {
    if (which == Warnings::all || parse_integer(*row.at(1)) == WARN_DATA_TRUNCATED)
      return *row.at(2);
  }
  return which == Warnings::all ? "a warning that it did not keep" : "";
}

void Connection::fail() const {
  const unsigned code = mysql_errno(handle_.get());
  const auto [kind, remedy] = classify(code, mysql_sqlstate(handle_.get()), true, purpose_);
  // The server's own advice is to use the types that we already do.
  const char* const message =
      code == ER_TOO_BIG_ROWSIZE ? "Row size too large" : mysql_error(handle_.get());
  throw ServerError(Error(kind, "{}: {}{}", product_, message, remedy), code);
}

std::string quote_name(std::string_view name) { return '`' + replace_all(name, "`", "``") + '`'; }

char* escape(char* out, std::string_view bytes) {
  for (const char c : bytes) {
    const bool special = c == '\\' || c == '\'' || c == '\t' || c == '\n' || c == '\0';
    if (special) *out++ = '\\';
    *out++ = c == '\0' ? '0' : c;
  }
  return out;
}

std::string with_parameters(std::string_view sql, const SqlRow& parameters) {
  std::string result;
  char open_quote = '\0';
  for (const char* next = sql.begin(); next != sql.end();) {
    const char c = *next++;
    if (c == '`' || c == '\'') {
      if (open_quote == '\0' || open_quote == c) open_quote = open_quote == c ? '\0' : c;
    }
    if (c != '$' || open_quote != '\0') {
      result += c;
      continue;
    }
    std::size_t number = 0;
    next = std::from_chars(next, sql.end(), number).ptr;
    if (const SqlValue& value = parameters.at(number - 1)) {
      std::string escaped(2 * value->size(), '\0');
      result.append("'").append(escaped.data(), escape(escaped.data(), *value)).append("'");
    } else {
      result += "NULL";
    }
  }
  return result;
}

}  // namespace culvert::mysql
