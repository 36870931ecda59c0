#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <utility>

#include "connectors/shared/extract/table.hpp"
#include "support/sqlite.hpp"

namespace culvert::sqlite_source {

/// Finds the type that holds every value of a column. SQLite enforces no declared type, so that
/// only says how to read the values, and decides for a column that has none.
class ColumnProfile {
 public:
  ColumnProfile(const std::string& declared_type, bool is_cursor);

  void observe(const SqliteStatement& row, int index);
  /// Sets the column's type, schema and fitness as a cursor.
  void apply_to(extract::SourceColumn& column) const;

 private:
  /// Bits, one for each kind of value.
  enum Kind : std::uint16_t {
    flag = 1,  ///< 0 or 1, in a column declared boolean.
    integer = 2,
    real = 4,
    date = 8,  ///< These three only in a column declared as a date or timestamp.
    local_time = 16,
    instant = 32,
    text = 64,
    blob = 128,
  };

  static unsigned declared_kind(const std::string& declared_type);
  Kind kind_of_text(std::string_view value) const;

  void observe_spelling(std::string_view value);
  void observe_digits(double value);

  unsigned declared_;
  bool is_cursor_;
  /// What the declaration says of a number, for as long as every value agrees.
  LogicalType number_type_;
  unsigned seen_ = 0;
  /// Of the first text that is a timestamp: what stands between its date and time, and its offset.
  std::optional<std::pair<bool, int>> spelling_;
  bool spellings_differ_ = false;
};

}  // namespace culvert::sqlite_source
