#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/postgres/source/cdc/captured_stream.hpp"
#include "connectors/postgres/source/cdc/pgoutput.hpp"
#include "connectors/shared/extract/log/change_records.hpp"

namespace culvert::postgres_source::cdc {

/// Turns the log's changes to one stream into records.
class ChangeWriter {
 public:
  /// `leaves` are the tables under which the stream's changes appear.
  ChangeWriter(CapturedStream& stream, std::set<Oid> leaves, Emitter& out);

  void set_layout(const pgoutput::Layout& layout, TypeCatalog& types);
  /// These two advance `position` past what they emit.
  void write(const pgoutput::Change& change, extract::Position& position);
  void write(const pgoutput::Truncate& truncate, extract::Position& position);

 private:
  using Row = std::span<const pgoutput::Value>;

  struct Member {
    std::size_t index;  ///< In a row.
    std::string prefix;
    const Type* type;
    bool in_identity;
  };

  struct Shape {
    std::size_t width = 0;
    std::vector<Member> members;
    std::vector<std::size_t> key;  ///< Empty unless old rows hold all of it.
    bool understood = true;
  };

  void check_labels(const Shape& shape, Row row);
  void append_identity(std::string& out, const Shape& shape, Row old_row);
  bool append_row(std::string& out, const Shape& shape, const pgoutput::Change& change);
  void append(std::string& out, const Member& member, const pgoutput::Value& value);

  CapturedStream& stream_;
  const extract::Table& table_;
  std::set<Oid> leaves_;
  extract::ChangeRecords records_;
  ValueEncoder encoder_;
  std::map<Oid, Shape> shapes_;
};

}  // namespace culvert::postgres_source::cdc
