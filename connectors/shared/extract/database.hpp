#pragma once

// What a database source implements to get full and incremental reads (read.hpp).

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/shared/extract/table.hpp"
#include "support/sql.hpp"

namespace culvert::extract {

/// Some of a table's rows, chosen by their cursor.
struct CursorRange {
  enum class Kind {
    at,       ///< Equal to `value`, or NULL as it is.
    after,    ///< Above `value`, in rising order. Every value is above NULL.
    behind,   ///< From `lower` up to `value`, which is left out.
    covered,  ///< Any one row that is NULL or not above `value`, and has a value in `filled`.
    last,     ///< One row that has the highest value.
    before,   ///< Below `value`, in any order.
    from,     ///< At or above `value`, in rising order.
  };

  const SourceColumn& cursor;
  Kind kind;
  SqlValue value;
  std::string lower;
  std::string filled;  ///< A column's name; empty for no such condition.

  /// The WHERE and ORDER BY clauses, given the SQL of the cursor and of the two values.
  std::string clauses(std::string_view cursor_sql, std::string_view value_sql,
                      std::string_view lower_sql) const;
};

/// An SQL condition that holds for a part of a table's rows. Empty for all of them.
using Slice = std::string;

/// Slices that have each row once, cut at the rising `bounds` of a column that is never NULL.
std::vector<Slice> slices_between(std::string_view column, const std::vector<std::string>& bounds);
/// Narrows clauses that start with a WHERE, or are empty, to the slice and to the user's selection.
std::string within(const RowSelection& selection, const Slice& slice, std::string clauses);
/// The user's SQL in parentheses, although it may end in a semicolon or a comment.
std::string enclosed(std::string_view sql);
/// What to tell the user of an `error` in their `sql` or `where`.
std::string describe_sql_error(std::string_view setting, const Error& error);

/// Splits a table's rows by when they were written. It settles which rows are new when too many
/// share a cursor value to remember each.
struct Horizon {
  /// Rows that this read cannot see will have at least this Rows::arrival().
  std::int64_t arrival = 0;
  /// That is certain for as long as this stays the same. If it is empty, it is only likely.
  std::string storage;
};

/// Tells one database from another, whatever address and password reach it.
struct Identity {
  std::vector<std::string> signs;  ///< It is the same database if any one of them is.
  bool certain = false;            ///< Otherwise it may be the same even if none is.
};

/// The result of one query. What it returns is valid until the next call of next().
class Rows {
 public:
  virtual ~Rows() = default;

  virtual bool next() = 0;
  /// Appends the row as a JSON object. At most once for each row.
  virtual void append_record(std::string& out) = 0;

  /// For a CursorRange of the kind `after`, `last` or `from`: the cursor, spelled as in a record
  /// but without quotes.
  virtual std::string_view cursor() = 0;
  /// For the same kinds, if the cursor is_collated(): bytes that equal values share, as "a" and "A"
  /// may.
  virtual std::optional<std::string_view> collation_key() { return std::nullopt; }
  /// For any CursorRange; 0 if the table has no Horizon.
  virtual std::int64_t arrival() = 0;
};

/// One consistent, read-only view of a database. It runs one query at a time, and a query that
/// failed or was abandoned does not hinder the next.
class Database {
 public:
  virtual ~Database() = default;

  virtual Identity identity() = 0;
  /// Throws missing_table_error() if there is none.
  virtual Table describe(const ConfiguredStream& stream) = 0;
  /// The columns of `table`, for the rows in `range` or for all. A slice goes only with no range,
  /// or with one of the kind `before`.
  virtual std::unique_ptr<Rows> scan(const Table& table, const CursorRange* range,
                                     const Slice& slice) = 0;
  /// Up to `count` more views of the same moment, for other threads. Call it before anything else.
  virtual std::vector<std::unique_ptr<Database>> open_twins(std::size_t count) = 0;
  /// Cuts a table into at most `count` slices of about one size. None if it is too small for that,
  /// or cannot be cut.
  virtual std::vector<Slice> slices(const Table& table, std::size_t count) = 0;
  virtual std::int64_t count_nulls(const Table& table, const SourceColumn& column) = 0;
  virtual std::optional<Horizon> horizon(const Table& table) = 0;
  /// Whether the table has a row that certainly arrived before an earlier read's horizon.
  virtual bool has_row_before(const Table& /*table*/, const Horizon& /*horizon*/) { return false; }
};

}  // namespace culvert::extract
