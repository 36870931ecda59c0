#pragma once

#include <cstdint>
#include <functional>
#include <string>
#include <vector>

#include "connectors/shared/load/dialect.hpp"
#include "support/sql.hpp"

namespace culvert {

/// One connection to a database, for one thread at a time. It never reconnects, because a new
/// connection could hide that the server has crashed and forgotten our work.
///
/// A failure throws an Error. Its kind is `data` only if the database refused a value and the
/// connection can go on after a rollback.
class Session {
 public:
  virtual ~Session() = default;

  virtual const Dialect& dialect() const = 0;

  /// Runs one statement, and returns the number of rows that it changed.
  virtual std::int64_t execute(const std::string& sql, const SqlRow& parameters) = 0;
  /// Runs one statement whose columns are text or integers.
  virtual std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters) = 0;
  /// The same inside a transaction, for any number of rows. `visit` must not use the session.
  virtual void scan(const std::string& sql, const RowVisitor& visit) = 0;

  /// For Transaction alone. Outside one, each statement commits by itself.
  virtual void begin() = 0;
  /// Returns once the changes would survive a crash. Throws a commit_unknown Error if it cannot
  /// tell whether they were made.
  virtual void commit() = 0;
  /// Does nothing if no transaction is open.
  virtual void rollback() noexcept = 0;
};

/// Rolls back unless it is committed.
class Transaction {
 public:
  explicit Transaction(Session& session) : session_(session) { session_.begin(); }
  Transaction(const Transaction&) = delete;
  Transaction& operator=(const Transaction&) = delete;
  ~Transaction() { session_.rollback(); }

  /// For work that the next attempt can repeat, so that a lost answer is only a transient Error.
  void commit();
  /// For rows and state. Throws a commit_unknown Error if it cannot tell the outcome.
  void commit_once() { session_.commit(); }

 private:
  Session& session_;
};

/// Runs DDL in one transaction if the database can, and otherwise in none. So `steps` must be safe
/// to repeat after any part of them has been done.
void run_ddl(Session& session, const std::function<void()>& steps);

/// Runs a query that gives one number.
std::int64_t query_count(Session& session, const std::string& sql);

/// Whether the table has any row. It must exist.
bool has_rows(Session& session, const TableName& table);

}  // namespace culvert
