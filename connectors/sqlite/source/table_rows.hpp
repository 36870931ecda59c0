#pragma once

#include <string>
#include <vector>

#include "connectors/shared/extract/database.hpp"
#include "support/sqlite.hpp"

namespace culvert::sqlite_source {

/// For a FROM clause: the table, or its query under its name.
std::string sql_from(const extract::Table& table);

/// Runs one query and encodes its rows.
class TableRows : public extract::Rows {
 public:
  /// Once for each connection, before the first query.
  static void define_functions(SqliteDatabase& database);

  TableRows(SqliteDatabase& database, const extract::Table& table,
            const extract::CursorRange* range, const extract::Slice& slice, bool has_rowid);

  bool next() override { return statement_.step(); }
  void append_record(std::string& out) override;
  std::string_view cursor() override;
  std::int64_t arrival() override { return statement_.integer(arrival_index()); }

 private:
  struct Member {
    std::string prefix;
    ValueType type;
    bool binary;
  };

  int arrival_index() const { return static_cast<int>(members_.size()); }
  void bind(int index, const std::string& value);
  void append_value(std::string& out, int index, const Member& member) const;

  SqliteStatement statement_;
  std::vector<Member> members_;
  ValueType cursor_type_ = ValueType::text;
  std::string value_;
  std::string lower_;
  std::string cursor_;
};

}  // namespace culvert::sqlite_source
