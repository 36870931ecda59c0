#pragma once

#include <functional>
#include <map>
#include <string>

#include "connectors/shared/load/session.hpp"
#include "protocol/json.hpp"

namespace culvert {

/// A row of any of a stream's tables, read back as the object that it was made of.
struct StoredRecord {
  /// Culvert's own columns, but for the next two.
  std::map<Part, SqlValue> own;
  SqlValue data;  ///< Of a raw table.
  Json meta;
  std::vector<SqlValue> stored;  ///< For each chosen column: its value as JSON.

  /// The JSON that was sent for the chosen column `index`. It differs from what is stored if
  /// `_airbyte_meta` notes a change.
  SqlValue sent(std::size_t index, const Column& column) const;
};

/// Inside a transaction: shows `visit` each row, with the values of `columns`.
void scan_records(Session& session, const TableLayout& table, const std::vector<Column>& columns,
                  const std::function<void(StoredRecord&)>& visit);

/// Throws a data Error for a row that no load has made, because nothing identifies it.
void require_id(const StoredRecord& record, const TableLayout& table);

}  // namespace culvert
