#pragma once

#include "connectors/mysql/source/relation.hpp"
#include "connectors/shared/extract/database.hpp"

namespace culvert::mysql_source {

/// Runs one SELECT, and encodes its rows as they arrive.
class SelectedRows final : public extract::Rows {
 public:
  /// `table` is the relation's, narrowed. The relation must outlive it.
  SelectedRows(Connection& connection, const Relation& relation, const extract::Table& table,
               const extract::CursorRange* range, const extract::Slice& slice);

  bool next() override { return result_.next(); }
  void append_record(std::string& out) override;
  std::string_view cursor() override;
  std::optional<std::string_view> collation_key() override;
  std::int64_t arrival() override { return 0; }

 private:
  struct Member {
    std::string prefix;
    const ColumnType* type;
  };

  mysql::Result result_;  ///< The members, and then any collation key.
  std::vector<Member> members_;
  std::size_t cursor_index_ = 0;
  std::string cursor_;
};

}  // namespace culvert::mysql_source
