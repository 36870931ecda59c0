// The server's column types, and what each becomes in a stream's schema. Pure.

#pragma once

#include <string>
#include <vector>

#include "connectors/shared/extract/table.hpp"

namespace culvert::mysql_source {

struct ColumnType {
  enum class Kind : std::uint8_t {
    unknown,
    integer,
    year,
    decimal,
    single,
    double_,
    bit,
    date,
    datetime,
    timestamp,
    time,
    text,
    bytes,
    geometry,
    json,
    enumeration,
    set,
    uuid,
    address,  ///< INET4 or INET6.
  };

  std::string declared;  ///< As information_schema spells it: "decimal(10,2) unsigned".
  std::string charset;
  std::string name;  ///< Its first word.
  Kind kind = Kind::unknown;
  bool is_unsigned = false;
  /// Bytes of an integer or an address, digits of a decimal or a year, bits, or a string's length.
  std::int64_t size = 0;
  int scale = 0;  ///< Digits after the point, also of a second.
  std::vector<std::string> labels = {};

  static ColumnType parse(std::string declared, std::string charset);

  /// CHAR or BINARY, whose values are padded to their length.
  bool is_padded() const { return name == "char" || name == "binary"; }
  /// Whether ALTER TABLE leaves every value as it is when it changes this type to `next`.
  bool widens_to(const ColumnType& next) const;
  /// What to select, so that append_value() gets all of the value.
  std::string selected(const std::string& column_sql) const;
};

struct TableColumn {
  std::string name;
  ColumnType type;
  bool nullable = true;
  bool is_numbered = false;  ///< AUTO_INCREMENT.
  bool is_generated = false;
};

extract::SourceColumn to_source_column(const TableColumn& column);

/// For extract::Table.
bool has_plain_text(std::string_view sql_type);

}  // namespace culvert::mysql_source
