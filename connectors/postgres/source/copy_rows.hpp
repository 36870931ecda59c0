#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "connectors/postgres/connection.hpp"
#include "connectors/postgres/source/relation.hpp"
#include "connectors/shared/extract/database.hpp"
#include "support/byte_buffer.hpp"

namespace culvert::postgres_source {

/// Runs one COPY TO and encodes its rows. The format is text, which is also what the log carries.
class CopyRows : public extract::Rows {
 public:
  /// `table` is the relation's, narrowed. No transaction that the snapshot sees has an id as high
  /// as `next_transaction`.
  CopyRows(postgres::Connection& connection, const Relation& relation, const extract::Table& table,
           const extract::CursorRange* range, const extract::Slice& slice,
           std::int64_t next_transaction);

  bool next() override;
  void append_record(std::string& out) override;
  std::string_view cursor() override;
  std::int64_t arrival() override;

 private:
  struct Member {
    std::string prefix;
    Encoding encoding;
    bool is_plain;  ///< Neither an array, nor in another character set.
  };

  bool append_plain(const Member& member, std::string_view field);
  std::string_view take_field();
  std::string_view unescaped(std::string_view field);

  postgres::Connection& connection_;
  std::int64_t next_transaction_;
  std::vector<Member> members_;
  std::optional<Encoding> cursor_encoding_;
  ValueEncoder encoder_;

  std::string_view rest_;  ///< Of the current row.
  std::string_view xmin_field_;
  std::string_view cursor_field_;
  ByteBuffer record_;
  std::string field_;
  std::string cursor_;
};

}  // namespace culvert::postgres_source
