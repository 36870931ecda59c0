// The one wrapper of ADBC, the interface of database drivers that speak Arrow.

#pragma once

#include <map>
#include <memory>
#include <string>

#include "connectors/shared/arrow/arrow_rows.hpp"
#include "protocol/error.hpp"

namespace culvert::adbc {

using Options = std::map<std::string, std::string>;

/// A driver, with one database that it has opened.
class Database {
 public:
  /// Turns a driver's message into an Error of the right kind, with a remedy.
  using Explain = Error (*)(const std::string& message);

  Database(AdbcDriverInitFunc init, const Options& options, Explain explain);

 private:
  friend class Connection;

  /// Calls a function of the driver, and throws if it fails.
  template <typename Function, typename... Arguments>
  void call(Function function, Arguments... arguments) const;

  Explain explain_;
  std::shared_ptr<AdbcDriver> driver_;
  std::shared_ptr<AdbcDatabase> database_;
};

/// For one thread at a time. Transactions are begun and ended in SQL.
class Connection {
 public:
  explicit Connection(Database database);

  /// Runs one statement, and returns the number of rows that it changed. Parameters are text.
  std::int64_t execute(const std::string& sql, const SqlRow& parameters = {});
  std::vector<SqlRow> query(const std::string& sql, const SqlRow& parameters = {});
  void scan(const std::string& sql, const SqlRow& parameters, const RowVisitor& visit);
  /// Appends the batches to a table that exists.
  void ingest(const std::string& catalog, const StagingTable& table, const NextBatch& next);

 private:
  std::shared_ptr<AdbcStatement> new_statement();
  /// `read` gets the result, unless it is empty.
  std::int64_t run(const std::string& sql, const SqlRow& parameters,
                   const std::function<void(ArrowArrayStream&)>& read);

  Database database_;
  std::shared_ptr<AdbcConnection> connection_;
};

}  // namespace culvert::adbc
