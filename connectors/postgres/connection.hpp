#pragma once

// The one wrapper of libpq.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/charset.hpp"
#include "protocol/error.hpp"
#include "support/lock_wait.hpp"
#include "support/sql.hpp"

struct pg_conn;
struct pg_result;

namespace culvert::postgres {

/// An error that the server reported, or a lost connection (then `sqlstate` is empty).
class ServerError : public Error {
 public:
  ServerError(const Error& error, std::string sqlstate)
      : Error(error), sqlstate_(std::move(sqlstate)) {}

  const std::string& sqlstate() const { return sqlstate_; }

 private:
  std::string sqlstate_;
};

/// Where to connect.
struct Server {
  /// Anything that libpq accepts; PG* variables, .pgpass and service files apply.
  std::string url;
  LockWait wait;  ///< With a limit of zero, waits are not watched.

  /// From the settings `url` and `lock_timeout`.
  static Server from_config(const Json& config,
                            std::chrono::milliseconds default_limit = std::chrono::minutes(1)) {
    return {config["url"].text(), LockWait::from_config(config, default_limit)};
  }
};

class LockWatch;

/// One connection, for one thread at a time. It never reconnects, and relies on no state that the
/// server keeps between transactions, so it works through a transaction pooler. Text is UTF-8.
class Connection {
 public:
  enum class Protocol {
    sql,
    /// Also takes replication commands, but no parameters. It cannot go through a pooler.
    replication,
  };

  /// `purpose` shows in pg_stat_activity.
  Connection(const Server& server, std::string_view purpose, Protocol protocol = Protocol::sql);
  Connection(Connection&& other) noexcept;
  ~Connection();

  /// An SQL_ASCII database converts nothing, whatever bytes it holds. If the user has named a
  /// client_encoding for one, this converts all statements and results from now on. COPY data is
  /// left to the caller, with charset().
  void use_stated_encoding(const std::string& url);
  /// Null unless text is converted.
  const Charset* charset() const { return charset_.get(); }
  /// How many decimals the type money has under the lc_monetary that the session started with.
  int money_digits() const { return money_digits_; }

  /// Returns the number of rows changed. Without parameters, `sql` may hold several statements.
  std::int64_t execute(const std::string& sql, const SqlRow& parameters = {});
  std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters = {});
  /// The name, the type's oid and its modifier for each column of a query without a LIMIT. It reads
  /// no row, and refuses several statements.
  std::vector<SqlRow> columns_of(const std::string& sql);

  /// After execute("COPY ... FROM STDIN"). A COPY that is not ended stores nothing.
  void put_copy_data(std::string_view bytes);
  /// Returns the number of rows stored.
  std::int64_t end_copy();
  void abort_copy() noexcept;

  /// After execute("COPY ... TO STDOUT"): one row, valid until the next call; empty at the end.
  /// After execute("START_REPLICATION ..."): one message.
  std::optional<std::string_view> get_copy_data();

  /// For statements that take no parameters, such as COPY.
  std::string quote_literal(std::string_view text) const;

  /// Statements for the start of a transaction, each with its semicolon. Behind a pooler, only
  /// these keep the server's timeouts from ending it.
  std::string no_timeouts() const;

  /// For opening another like it.
  const Server& server() const { return server_; }
  bool is_open() const;
  bool in_transaction() const;
  /// 150004 for 15.4.
  int server_version() const;

 private:
  struct Free {
    void operator()(pg_conn* connection) const;
    void operator()(pg_result* result) const;
    void operator()(char* buffer) const;
  };
  using Result = std::unique_ptr<pg_result, Free>;

  Result run(const std::string& sql, const SqlRow& parameters);
  int prepare_session();
  Result send(const std::string& sql, const SqlRow& parameters);
  Result checked(Result result) const;
  Result finish_command();
  [[noreturn]] void fail(const pg_result* result) const;

  Server server_;
  std::unique_ptr<pg_conn, Free> connection_;
  std::unique_ptr<char, Free> copy_row_;
  int money_digits_ = 2;
  std::unique_ptr<Charset> charset_;
  std::unique_ptr<LockWatch> watch_;
};

}  // namespace culvert::postgres
