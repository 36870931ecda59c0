#pragma once

#include <functional>
#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/postgres/source/cdc/pgoutput.hpp"
#include "connectors/postgres/source/cdc/stream_state.hpp"
#include "connectors/sdk/emitter.hpp"
#include "connectors/shared/extract/table.hpp"

namespace culvert::postgres_source::cdc {

/// Turns the log's changes to one stream into records.
class ChangeWriter {
 public:
  /// A change that records cannot express. The last three are sent all the same.
  enum class Gap {
    unchanged_value,
    unknown_key,
    partial_truncate,
    other_columns,
    unknown_label,
    unguarded_key
  };

  /// `table` has only the selected columns and the configured key. `leaves` are the tables under
  /// which its changes appear.
  ChangeWriter(const CapturedTable& table, std::set<Oid> leaves, bool keyed, Emitter& out,
               std::function<void(Gap)> on_gap);

  /// `state` describes the table as it was before all the unread changes.
  void set_layout(const pgoutput::Layout& layout, TypeCatalog& types, const StreamState& state);
  /// These two advance `position` past what they emit.
  void write(const pgoutput::Change& change, Position& position);
  void write(const pgoutput::Truncate& truncate, Position& position);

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

  void write_delete(const Shape& shape, Row old_row, Position& position);
  void write_row(const Shape& shape, const pgoutput::Change& change, Position& position);
  void append(std::string& out, const Member& member, const pgoutput::Value& value);
  void finish_record(std::string& out, std::size_t start, Position& position, bool deleted);

  const CapturedTable& captured_;
  const extract::Table& table_;
  bool key_is_guarded_;
  std::set<Oid> leaves_;
  bool keyed_;
  Emitter& out_;
  std::function<void(Gap)> on_gap_;
  RecordWriter writer_;
  ValueEncoder encoder_;
  std::map<Oid, Shape> shapes_;
};

}  // namespace culvert::postgres_source::cdc
