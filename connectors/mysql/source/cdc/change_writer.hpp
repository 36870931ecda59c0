#pragma once

#include "connectors/mysql/source/cdc/captured_stream.hpp"
#include "connectors/mysql/source/cdc/charsets.hpp"
#include "connectors/shared/extract/log/change_records.hpp"

namespace culvert::mysql_source::cdc {

/// Turns the log's changes to one stream into records.
class ChangeWriter {
 public:
  ChangeWriter(CapturedStream& stream, Connection& connection, Charsets& charsets, Emitter& out);

  CapturedStream& stream() const { return stream_; }

  /// These two advance `position` past what they emit.
  void write(const binlog::RowChanges& changes, const binlog::TableMap& map,
             extract::Position& position);
  void truncate(extract::Position& position) { records_.truncate(position); }
  /// After the stream's columns may have changed.
  void forget_shape() { shape_.reset(); }

 private:
  using Row = std::vector<binlog::Cell>;

  struct Member {
    std::size_t index;  ///< In a row.
    std::string prefix;
    TableColumn column;
    bool in_key;
    Charset* charset;  ///< Null if its values need no conversion.
    /// The true texts of ENUM and SET values that the catalog garbles, by their bytes in the log.
    std::map<std::string, std::string, std::less<>> true_labels = {};
  };

  struct Shape {
    std::string types;  ///< As in the TableMap that it was made for.
    std::string metadata;
    std::vector<binlog::WireColumn> columns;  ///< Empty if its rows cannot be read.
    std::vector<Member> members = {};
    bool has_key = false;
  };

  Shape shape_of(const binlog::TableMap& map);
  /// Returns false if the row lacks a value.
  bool append_row(std::string& out, const Row& row, bool only_key);
  std::string_view spell(Member& member, std::string_view bytes);
  std::string true_label(const Member& member, std::string_view bytes, std::string_view garbled);

  CapturedStream& stream_;
  Connection& connection_;
  Charsets& charsets_;
  extract::ChangeRecords records_;
  std::optional<Shape> shape_;
  std::string spelt_;
  std::string converted_;
  std::string garbled_column_;  ///< One for which a label had to be sent with its question marks.
};

}  // namespace culvert::mysql_source::cdc
