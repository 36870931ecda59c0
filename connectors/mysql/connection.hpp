// The one wrapper of libmariadb, which speaks to both MySQL and MariaDB.

#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connectors/mysql/server.hpp"
#include "protocol/error.hpp"
#include "support/sql.hpp"

struct st_mysql;
struct st_mysql_res;

namespace culvert::mysql {

/// An error that the server or the client library reported.
class ServerError : public Error {
 public:
  ServerError(const Error& error, unsigned code) : Error(error), code_(code) {}

  bool is_lock_timeout() const;
  bool is_lost_connection() const;
  /// The user lacks a privilege.
  bool is_denial() const;
  /// One on a whole database.
  bool is_database_denial() const;
  /// The server cannot send its binary log from where it was asked to.
  bool is_unreadable_log() const;
  bool is_missing_table() const;

 private:
  unsigned code_;
};

class Connection;

/// What the server says of a column of a result.
struct ResultColumn {
  std::string name;
  int type = 0;  ///< As the protocol numbers them.
  bool is_unsigned = false;
  bool is_binary = false;
  bool has_labels = false;  ///< An ENUM or a SET.
  std::uint64_t length = 0;
  unsigned decimals = 0;
  std::string extended_type;  ///< Of MariaDB, such as "uuid" or "json".
};

/// The rows of a query, one at a time. Its connection can do nothing else while it lives.
class Result {
 public:
  bool next();
  /// Of the current row.
  std::optional<std::string_view> operator[](std::size_t column) const {
    if (values_[column] == nullptr) return std::nullopt;
    return std::string_view(values_[column], sizes_[column]);
  }
  std::vector<ResultColumn> columns() const;

 private:
  friend class Connection;
  /// It reads the rows that are left.
  struct Free {
    void operator()(st_mysql_res* result) const;
  };

  explicit Result(Connection& connection);

  Connection* connection_;
  std::unique_ptr<st_mysql_res, Free> result_;
  char** values_ = nullptr;
  const unsigned long* sizes_ = nullptr;
};

/// One connection, for one thread at a time. It never reconnects. Whatever the server's defaults,
/// text is UTF-8, times are UTC, and a value that does not fit is an error.
class Connection {
 public:
  enum class Purpose { loading, reading };

  explicit Connection(const Server& server, Purpose purpose = Purpose::loading);
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;

  /// Runs one statement, and returns the number of rows that it matched. $1, $2, ... outside quotes
  /// stand for the parameters.
  std::int64_t execute(std::string_view sql, const SqlRow& parameters = {});
  std::vector<SqlRow> query(std::string_view sql, const SqlRow& parameters = {});
  void scan(std::string_view sql, const SqlRow& parameters, const RowVisitor& visit);
  /// For a statement that gives rows.
  Result open(std::string_view sql);

  /// Sends a command of the replication protocol, whose answers come from read_event().
  void send_command(int command, std::string_view arguments);
  /// Valid until the next call. Empty at the end of the log.
  std::optional<std::string_view> read_event();

  /// Gives more bytes, valid until the next call, or none at the end.
  using Feed = std::function<std::string_view()>;
  /// Runs a LOAD DATA LOCAL, whose file is whatever `feed` gives: the server can never read a real
  /// one. If `feed` throws, the input ends there and the exception is passed on.
  std::int64_t load_data(std::string_view sql, const Feed& feed);
  enum class Warnings { all, truncations };
  /// The first of the last statement's warnings, or empty.
  std::string first_warning(Warnings which);

  /// "MySQL" or "MariaDB".
  const std::string& product() const { return product_; }
  bool is_mariadb() const { return product_ == "MariaDB"; }
  /// Such as 8'04'02.
  unsigned long version() const;
  /// Compares by bytes, with trailing spaces.
  std::string binary_collation() const;
  bool allows_load_data() const { return allows_load_data_; }
  /// The longest statement that the server takes.
  std::size_t max_statement_bytes() const { return max_statement_bytes_; }
  bool in_transaction() const;

 private:
  friend class Result;

  struct Close {
    void operator()(st_mysql* handle) const;
  };

  /// The LOAD DATA that is under way.
  struct Load {
    const Feed* feed = nullptr;
    std::string_view unsent;
    std::exception_ptr failure;
  };

  void connect(const Server& server);
  void serve_loads();
  void prepare_session(const LockWait& wait);
  void send(std::string_view sql, const SqlRow& parameters);
  [[noreturn]] void fail() const;

  std::unique_ptr<st_mysql, Close> handle_;
  Purpose purpose_;
  std::string product_ = "MySQL";
  bool allows_load_data_ = false;
  std::size_t max_statement_bytes_ = std::size_t{1} << 20;
  Load load_;
};

/// The only way that a name enters this server's SQL.
std::string quote_name(std::string_view name);

/// Appends text or bytes with the escapes that both a quoted literal and LOAD DATA understand.
/// `out` must have room for twice their size. Returns the new end.
char* escape(char* out, std::string_view bytes);

/// `sql` with a quoted literal, or NULL, for each $1, $2, ... outside quotes.
std::string with_parameters(std::string_view sql, const SqlRow& parameters);

}  // namespace culvert::mysql
