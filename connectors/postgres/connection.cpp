#include "connectors/postgres/connection.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <deque>

#include <libpq-fe.h>

#include "connectors/postgres/lock_watch.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::postgres {
namespace {

/// libpq's messages span lines, indented with tabs.
std::string one_line(std::string_view message) {
  std::vector<std::string> lines;
  for (const std::string& line : split(trim(message), '\n')) {
    if (std::ranges::count(lines, trim(line)) == 0) lines.emplace_back(trim(line));
  }
  return join(lines, " ");
}

/// libpq gives no code for a failed connection, only text. Names in it are quoted, and say nothing.
Error connection_error(const std::string& message) {
  const std::vector<std::string> parts = split(message, '"');
  std::string words;
  for (std::size_t i = 0; i < parts.size(); i += 2) words += parts[i];
  for (const char* sign :
       {"password", "does not exist", "pg_hba.conf", "invalid", "in URI", "connection info string",
        "permission denied", "not permitted", "service file", "definition of service",
        "certificate", "does not support SSL", "must be superuser", "no such"}) {
    if (words.find(sign) == std::string::npos) continue;
    return {
        ErrorKind::configuration,
        "cannot connect to PostgreSQL: {}. Check the url's user, password, database and options",
        message};
  }
  return {ErrorKind::transient, "cannot connect to PostgreSQL: {}", message};
}

ErrorKind classify(std::string_view sqlstate) {
  // Lost connections, deadlocks and serialization failures, shutdowns, lock timeouts.
  for (const char* prefix : {"08", "40", "57P", "55P03", "53300"}) {
    if (sqlstate.starts_with(prefix)) return ErrorKind::transient;
  }
  // A missing privilege, schema or table, a reserved name, or a read-only server.
  for (const char* prefix : {"28", "42501", "3F", "42P01", "42939", "25006"}) {
    if (sqlstate.starts_with(prefix)) return ErrorKind::configuration;
  }
  if (sqlstate.starts_with("22") || sqlstate.starts_with("23")) return ErrorKind::data;
  return sqlstate.empty() ? ErrorKind::transient : ErrorKind::system;
}

std::int64_t changed_rows(PGresult* result) {
  return parse_integer(PQcmdTuples(result)).value_or(0);
}

std::string stated_encoding(const std::string& url) {
  const char* const variable = std::getenv("PGCLIENTENCODING");
  std::string name = variable != nullptr ? variable : "";
  const std::unique_ptr<PQconninfoOption, decltype(&PQconninfoFree)> options(
      PQconninfoParse(url.c_str(), nullptr), PQconninfoFree);
  for (const auto* each = options.get(); each != nullptr && each->keyword != nullptr; ++each) {
    if (each->val != nullptr && each->keyword == std::string_view("client_encoding"))
      name = each->val;
  }
  return name;
}

}  // namespace

void Connection::Free::operator()(pg_conn* connection) const { PQfinish(connection); }
void Connection::Free::operator()(pg_result* result) const { PQclear(result); }
void Connection::Free::operator()(char* buffer) const { PQfreemem(buffer); }

Connection::Connection(const Server& server, std::string_view purpose, Protocol protocol)
    : server_(server) {
  const std::string application = fmt::format("culvert {}", purpose);
  const char* timeout = std::getenv("PGCONNECT_TIMEOUT") == nullptr ? "30" : "";
  // The url overrides what comes before it, and not what comes after it.
  const char* const end = nullptr;
  const std::array keys{"fallback_application_name",
                        "connect_timeout",
                        "keepalives_idle",
                        "keepalives_interval",
                        "dbname",
                        "client_encoding",
                        "replication",
                        end};
  const std::array values{application.c_str(),
                          timeout,
                          "60",
                          "10",
                          server.url.c_str(),
                          "UTF8",
                          protocol == Protocol::replication ? "database" : "",
                          end};
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  if (!is_open()) throw connection_error(one_line(PQerrorMessage(connection_.get())));
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char*) {}, nullptr);
  if (server.wait.limit.count() == 0) return;
  const int process = prepare_session();
  const SqlValue digits = query("SELECT scale(1::money::numeric)").at(0).at(0);
  money_digits_ = static_cast<int>(parse_integer(*digits).value());
  const std::shared_ptr<PGcancel> cancel(PQgetCancel(connection_.get()), PQfreeCancel);
  watch_ = std::make_unique<LockWatch>(server, process, [cancel] {
    std::array<char, 256> ignored{};
    PQcancel(cancel.get(), ignored.data(), ignored.size());
  });
}

Connection::Connection(Connection&& other) noexcept = default;

// The server lets go of our locks first, because the watch may be slow to end.
Connection::~Connection() { connection_.reset(); }

/// A run lasts as long as its other end needs, so no timeout may end it. But if we vanish, the
/// server should notice within half a minute, and free our locks and our slot.
///
/// A pooler shares its sessions, and makes up a process id. There this sets nothing, and returns 0.
int Connection::prepare_session() {
  const int process = PQbackendPID(connection_.get());
  const std::vector<SqlRow> applied = query(fmt::format(R"(
      SELECT set_config(name, value, false)
      FROM (VALUES ('statement_timeout', '0'), ('transaction_timeout', '0'),
                   ('idle_session_timeout', '0'), ('idle_in_transaction_session_timeout', '0'),
                   ('tcp_keepalives_idle', '15'), ('tcp_keepalives_interval', '5'),
                   ('tcp_keepalives_count', '3')) AS wanted (name, value)
      WHERE pg_backend_pid() = {} AND current_setting(name, true) IS NOT NULL)",
                                                        process));
  return applied.empty() ? 0 : process;
}

void Connection::use_stated_encoding(const std::string& url) {
  const char* const own = PQparameterStatus(connection_.get(), "server_encoding");
  const std::string stated = stated_encoding(url);
  if (own == nullptr || own != std::string_view("SQL_ASCII") || stated.empty() || stated == "auto")
    return;
  const std::string name = *query("SELECT pg_encoding_to_char(pg_char_to_encoding(" +
                                  quote_literal(stated) + "))")[0][0];
  if (name == "UTF8" || name == "SQL_ASCII") return;
  if (name.empty()) {
    throw Error(ErrorKind::configuration,
                "PostgreSQL knows no client_encoding '{}'. Name one such as LATIN1 or WIN1252",
                stated);
  }
  execute("SET client_encoding = 'SQL_ASCII'");
  charset_ = std::make_unique<Charset>(name);
}

std::int64_t Connection::execute(const std::string& sql, const SqlRow& parameters) {
  return changed_rows(run(sql, parameters).get());
}

std::vector<SqlRow> Connection::columns_of(const std::string& sql) {
  const Result result = run(sql + "\nLIMIT $1", {"0"});
  std::vector<SqlRow> columns;
  for (int column = 0; column < PQnfields(result.get()); ++column) {
    const std::string name = PQfname(result.get(), column);
    columns.push_back({charset_ ? charset_->to_utf8(name) : name,
                       std::to_string(PQftype(result.get(), column)),
                       std::to_string(PQfmod(result.get(), column))});
  }
  return columns;
}

std::vector<SqlRow> Connection::query(const std::string& sql, const SqlRow& parameters) {
  const Result result = run(sql, parameters);
  std::vector<SqlRow> rows;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    SqlRow& values = rows.emplace_back();
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      const bool null = PQgetisnull(result.get(), row, column) != 0;
      values.push_back(null ? SqlValue() : SqlValue(PQgetvalue(result.get(), row, column)));
      if (charset_ && !null) values.back() = charset_->to_utf8(*values.back());
    }
  }
  return rows;
}

void Connection::put_copy_data(std::string_view bytes) {
  if (PQputCopyData(connection_.get(), bytes.data(), static_cast<int>(bytes.size())) != 1) {
    fail(nullptr);
  }
}

std::int64_t Connection::end_copy() {
  if (PQputCopyEnd(connection_.get(), nullptr) != 1) fail(nullptr);
  return changed_rows(finish_command().get());
}

void Connection::abort_copy() noexcept {
  if (PQputCopyEnd(connection_.get(), "the run failed") != 1) return;
  while (Result(PQgetResult(connection_.get())) && is_open()) {
  }
}

std::optional<std::string_view> Connection::get_copy_data() {
  char* buffer = nullptr;
  const int size = PQgetCopyData(connection_.get(), &buffer, 0);
  copy_row_.reset(buffer);
  if (size >= 0) return std::string_view(buffer, static_cast<std::size_t>(size));
  if (size != -1) fail(nullptr);
  finish_command();
  return std::nullopt;
}

std::string Connection::quote_literal(std::string_view text) const {
  const std::unique_ptr<char, Free> quoted(
      PQescapeLiteral(connection_.get(), text.data(), text.size()));
  if (!quoted) throw Error(ErrorKind::data, "{}", one_line(PQerrorMessage(connection_.get())));
  return quoted.get();
}

std::string Connection::no_timeouts() const {
  return std::string(
             "SET LOCAL statement_timeout = 0; SET LOCAL idle_in_transaction_session_timeout = "
             "0; ") +
         (server_version() >= 170000 ? "SET LOCAL transaction_timeout = 0; " : "");
}

bool Connection::is_open() const { return PQstatus(connection_.get()) == CONNECTION_OK; }

bool Connection::in_transaction() const {
  const PGTransactionStatusType status = PQtransactionStatus(connection_.get());
  return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
}

int Connection::server_version() const { return PQserverVersion(connection_.get()); }

Connection::Result Connection::run(const std::string& sql, const SqlRow& parameters) {
  if (watch_) watch_->start(sql);
  Result result = send(sql, parameters);
  const std::optional<Error> timeout = watch_ ? watch_->stop() : std::nullopt;
  if (timeout && PQresultStatus(result.get()) == PGRES_FATAL_ERROR) throw Error(*timeout);
  return checked(std::move(result));
}

Connection::Result Connection::send(const std::string& sql, const SqlRow& parameters) {
  std::deque<std::string> converted;
  const auto encoded = [&](const std::string& text) {
    return (charset_ ? converted.emplace_back(charset_->from_utf8(text)) : text).c_str();
  };
  if (parameters.empty()) return Result(PQexec(connection_.get(), encoded(sql)));
  std::vector<const char*> values;
  for (const SqlValue& value : parameters) values.push_back(value ? encoded(*value) : nullptr);
  return Result(PQexecParams(connection_.get(), encoded(sql), static_cast<int>(values.size()),
                             nullptr, values.data(), nullptr, nullptr, 0));
}

Connection::Result Connection::checked(Result result) const {
  const ExecStatusType status = PQresultStatus(result.get());
  if (status == PGRES_FATAL_ERROR || status == PGRES_BAD_RESPONSE) fail(result.get());
  return result;
}

Connection::Result Connection::finish_command() {
  Result result(PQgetResult(connection_.get()));
  while (Result(PQgetResult(connection_.get())) && is_open()) {
  }
  return checked(std::move(result));
}

void Connection::fail(const pg_result* result) const {
  const auto field = [&](int code) {
    const char* text = PQresultErrorField(result, code);
    return text == nullptr ? std::string() : one_line(text);
  };
  const std::string sqlstate = field(PG_DIAG_SQLSTATE);
  std::string message = "PostgreSQL: " + field(PG_DIAG_MESSAGE_PRIMARY);
  if (sqlstate.empty()) {
    message = "lost the connection to PostgreSQL: " + one_line(PQerrorMessage(connection_.get()));
  }
  if (const std::string hint = field(PG_DIAG_MESSAGE_HINT); !hint.empty()) {
    message += ". " + hint;
  } else if (sqlstate == "42501") {
    message += message.starts_with("PostgreSQL: permission denied")
                   ? ". GRANT that to the user in the url"
                   : ". Connect as the owner";
  }
  throw ServerError(Error(classify(sqlstate), "{}", message), sqlstate);
}

}  // namespace culvert::postgres
