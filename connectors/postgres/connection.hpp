#pragma once

// The one wrapper of libpq.

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/error.hpp"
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

/// One connection, for one thread at a time. It never reconnects, and keeps no state on the server
/// between transactions, so it works through a transaction pooler. Text is always UTF-8.
class Connection {
 public:
  enum class Protocol {
    sql,
    /// Also takes replication commands, but no parameters. It cannot go through a pooler.
    replication,
  };

  /// `url` is anything that libpq accepts; PG* variables, .pgpass and service files apply.
  /// `purpose` shows in pg_stat_activity.
  Connection(const std::string& url, std::string_view purpose, Protocol protocol = Protocol::sql);

  /// Returns the number of rows changed. Without parameters, `sql` may hold several statements.
  std::int64_t execute(const std::string& sql, const SqlRow& parameters = {});
  std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters = {});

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
  Result checked(Result result) const;
  Result finish_command();
  [[noreturn]] void fail(const pg_result* result) const;

  std::unique_ptr<pg_conn, Free> connection_;
  std::unique_ptr<char, Free> copy_row_;
};

}  // namespace culvert::postgres
