// The tables that a stream is loaded into. A destination stores this and prints it for `inspect`.

#pragma once

#include <string>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/schema.hpp"

namespace culvert {

/// What a column holds: a field of the source, or one of Culvert's own values.
enum class Part : std::uint8_t {
  field,
  parent_hash,
  index,
  ab_id,
  data,
  emitted_at,
  normalized_at,
  hash,
  meta,
  unique_key,
  unique_key_scd,
  start_at,
  end_at,
  active_row,
};

struct Column {
  std::string name;
  Part part = Part::field;
  FieldPath field;  ///< Within the table's object. Only a nested key or cursor takes several steps.
  LogicalType type;        ///< As far as the database has a use for it.
  std::string native;      ///< The database's own type, where the source named it.
  bool container = false;  ///< Declared as only an object or array, so "" means NULL. Not stored.
  std::string sql_type;    ///< As the database spells it. Only `inspect` sets it.

  /// One of Culvert's columns, under its usual name and type.
  static Column own(Part part);

  /// Whether it holds an MD5 in hex.
  bool is_digest() const {
    return part == Part::hash || part == Part::parent_hash || part == Part::unique_key ||
           part == Part::unique_key_scd;
  }

  /// A native type says all that the logical one does, which older layouts lack.
  bool same_type(const Column& other) const {
    return native == other.native &&
           (native.empty() ? type == other.type : type.kind == other.type.kind);
  }
};

struct TableName {
  std::string schema;  ///< Empty in a database without schemas.
  std::string name;

  auto operator<=>(const TableName&) const = default;
  std::string label() const { return schema.empty() ? name : schema + "." + name; }
};

enum class TableRole { raw, final, history, deleted, child };

std::string_view to_string(TableRole role);

/// One table of a stream.
struct TableLayout {
  TableName name;
  TableRole role = TableRole::final;
  FieldPath path;      ///< Of a child: from the record to its objects.
  std::string parent;  ///< Of a child: the name of the table above it.
  /// In the order of rows and hashes. In the database, added columns come last instead.
  std::vector<Column> columns;
  /// False once the schema or the settings no longer feed it. Its rows still go when their parents
  /// do. Not stored.
  bool in_use = false;
  bool exists = true;  ///< False where `inspect` shows a table that is only planned. Not stored.
  /// The user made it, and `columns` are only those of its staging table.
  bool is_users = false;
  bool had_rows = false;  ///< Of a user's table, at the last commit.

  /// Each is null if there is no such column.
  const Column* column(Part part) const;
  const Column* column_for(const FieldPath& field) const;
  const Column* column_named(std::string_view column_name) const;

  /// The stored form. from_json() throws a configuration Error for one that makes no sense.
  static TableLayout from_json(const Json& json);
  Json to_json() const;

  /// The form that `inspect` prints. Third parties print it too, so any part of it may be missing.
  static TableLayout from_description(const Json& json);
  Json to_description() const;
};

/// Null if there is no such table.
const TableLayout* find_table(const std::vector<TableLayout>& tables, TableRole role,
                              const FieldPath& path = {});

}  // namespace culvert
