#pragma once

#include <string>
#include <vector>

#include "orchestrator/connector/pipeline.hpp"
#include "protocol/catalog.hpp"

namespace culvert::orchestrator::dbt {

/// As the destination's `inspect` describes it.
struct Column {
  std::string name;
  std::string part;  ///< "field", or which of Culvert's own it is: "hash", "ab_id", ...
  FieldPath path;    ///< Of a field, within the table's object.
  std::string type;
  std::string sql_type;
  std::string native;  ///< The source's own PostgreSQL type, if it named one.
};

struct Table {
  std::string schema;
  std::string name;
  std::string role;  ///< raw, final, history, deleted or child.
  FieldPath path;    ///< Of a child: from the record to its objects.
  std::vector<Column> columns;
  bool exists = false;

  /// Each is null if there is no such column.
  const Column* own(std::string_view part) const;
  const Column* field(const FieldPath& field_path) const;
};

struct LoadedStream {
  ConfiguredStream settings;
  std::vector<Table> tables;  ///< Those that Culvert writes.
  /// The final table, then the children, parents first. Under `tables: raw`, those that Culvert
  /// would write. Empty if there is no raw table to make them from.
  std::vector<Table> modelled;

  /// Null if there is no such table.
  const Table* table(std::string_view role) const;
};

/// Asks the source for its streams and the destination for their tables. It changes nothing.
std::vector<LoadedStream> inspect_streams(Pipeline& pipeline);

}  // namespace culvert::orchestrator::dbt
