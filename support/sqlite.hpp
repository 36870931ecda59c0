#pragma once

// The one wrapper of SQLite's C interface. Every failure throws an Error that names the file.

#include <chrono>
#include <cstdint>
#include <list>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "support/lock_wait.hpp"
#include "support/sql.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace culvert {

class SqliteDatabase;

/// A prepared statement. Parameters count from 1, columns from 0.
class SqliteStatement {
 public:
  enum class Storage { integer = 1, real, text, blob, null };

  SqliteStatement(SqliteDatabase& database, std::string_view sql);

  void bind_null(int index);
  void bind_integer(int index, std::int64_t value);
  void bind_real(int index, double value);
  /// Not copied: the bytes must outlive the next step().
  void bind_text(int index, std::string_view text);
  void bind_blob(int index, std::string_view bytes);
  /// Binds $1, $2, ... as text, which must outlive the last step().
  void bind_all(const SqlRow& parameters);

  /// Returns whether there is a row. After the last one the statement is ready to run again.
  bool step();

  int column_count() const;
  std::string column_name(int column) const;
  /// Empty for an expression.
  std::string declared_type(int column) const;
  Storage storage(int column) const;
  std::int64_t integer(int column) const;
  double real(int column) const;
  /// Valid until the next step().
  std::string_view text(int column) const;
  std::string_view blob(int column) const;

 private:
  struct Finalize {
    void operator()(sqlite3_stmt* statement) const;
  };

  SqliteDatabase* database_;
  std::unique_ptr<sqlite3_stmt, Finalize> statement_;
};

/// One connection, for one thread at a time. It waits for other connections' locks.
class SqliteDatabase {
 public:
  /// `read_only` is for a file that another program made, and is as lenient as that may have been.
  /// `memory` opens an empty database, and leaves the path alone.
  enum class Access { read_only, create, memory };

  SqliteDatabase(std::string path, Access access, LockWait wait);
  SqliteDatabase(const SqliteDatabase&) = delete;
  SqliteDatabase& operator=(const SqliteDatabase&) = delete;

  /// Runs one statement, and returns the number of rows that it changed.
  std::int64_t execute(std::string_view sql, const SqlRow& parameters = {});
  std::vector<SqlRow> query(std::string_view sql, const SqlRow& parameters = {});
  void scan(std::string_view sql, const SqlRow& parameters, const RowVisitor& visit);
  bool in_transaction() const;
  /// Throws unless the statement compiles without taking an unknown quoted name for a string.
  void require_known_names(std::string_view sql);

  /// Lets SQL call a pure function of one text or blob. Any other argument gives NULL.
  using TextFunction = SqlValue (*)(std::string_view);
  void define_function(const char* name, TextFunction function);
  /// Defines exact_text(value), a cast that loses no digit, and digest(value, ...), an MD5 in hex.
  void define_exact_functions();

 private:
  friend class SqliteStatement;

  struct Close {
    void operator()(sqlite3* handle) const;
  };

  /// A collation that only the file's own program has.
  struct MissingCollation {
    SqliteDatabase* database;
    std::string name;
  };

  void check(int result) const;
  bool keep_waiting(int earlier_calls);
  void stand_in_for_collation(const char* name);

  std::string path_;
  LockWait wait_;
  std::chrono::steady_clock::time_point waiting_since_;
  bool told_of_wait_ = false;
  std::list<MissingCollation> missing_collations_;
  const MissingCollation* needed_collation_ = nullptr;  ///< Set if the last step compared by one.
  std::unique_ptr<sqlite3, Close> handle_;
};

}  // namespace culvert
