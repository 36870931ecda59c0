// The rows in an event, and their values. The log says how long each value is, but not its name,
// sign, character set or labels. Pure.

#pragma once

#include "connectors/mysql/source/binlog/byte_reader.hpp"
#include "connectors/mysql/source/binlog/events.hpp"
#include "connectors/mysql/source/binlog/wire_type.hpp"
#include "connectors/mysql/source/types.hpp"

namespace culvert::mysql_source::binlog {

struct WireColumn {
  WireType type = WireType::null;
  std::size_t size = 0;          ///< Of a value, if that is fixed.
  std::size_t length_bytes = 0;  ///< Otherwise, of the length before it.
  unsigned precision = 0;
  unsigned scale = 0;

  /// Whether a column of that type is logged like this.
  bool suits(const ColumnType& declared) const;
};

/// Empty if the table has a type whose size is unknown.
std::vector<WireColumn> columns_of(const TableMap& map);

struct Cell {
  enum class Kind : std::uint8_t { absent, null, value };

  Kind kind = Kind::absent;
  std::string_view bytes = {};

  bool operator==(const Cell&) const = default;
};

/// Reads one change after another. Both arguments must outlive it.
class RowImages {
 public:
  RowImages(const RowChanges& changes, const std::vector<WireColumn>& columns)
      : changes_(changes), columns_(columns), rest_(changes.images) {}

  bool next();
  // Each has a cell for every column, unless the change has no such row.
  const std::vector<Cell>& old_row() const { return old_row_; }
  const std::vector<Cell>& new_row() const { return new_row_; }

 private:
  void read(std::string_view present, std::vector<Cell>& row);

  const RowChanges& changes_;
  const std::vector<WireColumn>& columns_;
  ByteReader rest_;
  std::vector<Cell> old_row_;
  std::vector<Cell> new_row_;
};

/// A value as append_value() takes it, but a text is still in its column's character set. The
/// column must suit the type. The result may point into `scratch`.
std::string_view spell_cell(const WireColumn& column, const ColumnType& type,
                            std::string_view bytes, std::string& scratch);

}  // namespace culvert::mysql_source::binlog
