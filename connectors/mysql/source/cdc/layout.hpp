#pragma once

#include <set>

#include "connectors/mysql/source/binlog/statement.hpp"
#include "connectors/mysql/source/relation.hpp"
#include "connectors/shared/extract/log/log_stream.hpp"

namespace culvert::mysql_source::cdc {

/// A table's columns at one place in the log, whose rows do not name them. It follows each ALTER
/// TABLE as to names and order, and takes a changed column's type from the table as it is now.
/// Pure.
///
/// In all its methods `now` is that table, with only the selected columns in its `table`.
class Layout {
 public:
  /// After a snapshot.
  explicit Layout(const Relation& now) { adopt(now); }
  /// Throws a configuration Error for the state of another kind of read.
  explicit Layout(const Json& state);
  Json to_json() const;

  /// Empty once a statement has left them unknown.
  const std::vector<TableColumn>& columns() const { return columns_; }
  void lose_columns() { columns_.clear(); }
  void assume_columns(const Relation& now) { columns_ = now.columns; }

  // Each returns why the rows that were sent may now be wrong, if they may.
  std::optional<extract::Lapse> alter(const binlog::ColumnChange& change, const Relation& now);
  /// After the log has been read up to where `now` was described.
  std::optional<extract::Lapse> adopt(const Relation& now);

 private:
  /// Such as "was renamed"; empty if the column's stored values stay right.
  std::string harm_of(const binlog::ColumnChange& change, const TableColumn* before,
                      const TableColumn& after);

  std::vector<TableColumn> columns_;
  std::set<std::string> sent_;  ///< The columns that the destination has been kept up to date with.
  std::set<std::string> former_;   ///< Those of which it has only old values.
  std::set<std::string> assumed_;  ///< Those whose type has been taken from `now`.
};

}  // namespace culvert::mysql_source::cdc
