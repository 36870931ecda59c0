#include "connectors/postgres/connection.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>

#include <libpq-fe.h>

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

/// libpq gives no code for a failed connection, only text.
Error connection_error(const std::string& message) {
  for (const char* sign : {"password", "does not exist", "pg_hba.conf", "invalid", "missing \"=\"",
                           "permission denied", "not permitted", "service", "certificate",
                           "does not support SSL", "must be superuser", "no such"}) {
    if (message.find(sign) == std::string::npos) continue;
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

}  // namespace

void Connection::Free::operator()(pg_conn* connection) const { PQfinish(connection); }
void Connection::Free::operator()(pg_result* result) const { PQclear(result); }
void Connection::Free::operator()(char* buffer) const { PQfreemem(buffer); }

Connection::Connection(const std::string& url, std::string_view purpose, Protocol protocol) {
  const std::string application = fmt::format("culvert {}", purpose);
  const char* timeout = std::getenv("PGCONNECT_TIMEOUT") == nullptr ? "30" : "";
  // The url overrides what comes before it, and not what comes after it.
  const char* const end = nullptr;
  const std::array keys{"fallback_application_name",
                        "connect_timeout",
                        "keepalives_idle",
                        "dbname",
                        "client_encoding",
                        "replication",
                        end};
  const std::array values{application.c_str(),
                          timeout,
                          "60",
                          url.c_str(),
                          "UTF8",
                          protocol == Protocol::replication ? "database" : "",
                          end};
  connection_.reset(PQconnectdbParams(keys.data(), values.data(), 1));
  if (!is_open()) throw connection_error(one_line(PQerrorMessage(connection_.get())));
  PQsetNoticeProcessor(
      connection_.get(), [](void*, const char*) {}, nullptr);
}

std::int64_t Connection::execute(const std::string& sql, const SqlRow& parameters) {
  return changed_rows(run(sql, parameters).get());
}

std::vector<SqlRow> Connection::query(const std::string& sql, const SqlRow& parameters) {
  const Result result = run(sql, parameters);
  std::vector<SqlRow> rows;
  for (int row = 0; row < PQntuples(result.get()); ++row) {
    SqlRow& values = rows.emplace_back();
    for (int column = 0; column < PQnfields(result.get()); ++column) {
      const bool null = PQgetisnull(result.get(), row, column) != 0;
      values.push_back(null ? SqlValue() : SqlValue(PQgetvalue(result.get(), row, column)));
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

bool Connection::is_open() const { return PQstatus(connection_.get()) == CONNECTION_OK; }

bool Connection::in_transaction() const {
  const PGTransactionStatusType status = PQtransactionStatus(connection_.get());
  return status == PQTRANS_INTRANS || status == PQTRANS_INERROR;
}

int Connection::server_version() const { return PQserverVersion(connection_.get()); }

Connection::Result Connection::run(const std::string& sql, const SqlRow& parameters) {
  if (parameters.empty()) return checked(Result(PQexec(connection_.get(), sql.c_str())));
  std::vector<const char*> values;
  for (const SqlValue& value : parameters) values.push_back(value ? value->c_str() : nullptr);
  return checked(
      Result(PQexecParams(connection_.get(), sql.c_str(), static_cast<int>(values.size()), nullptr,
                          values.data(), nullptr, nullptr, 0)));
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
