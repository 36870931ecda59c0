#pragma once

#include <vector>

#include "connectors/shared/load/warehouse.hpp"
#include "protocol/load_settings.hpp"

namespace culvert {

/// How a stream fills a table that the user has made.
struct UserTablePlan {
  struct Feed {
    Column staged;
    UserColumn column;
    bool in_key = false;
    bool casts = false;      ///< The two have different types.
    bool may_alter = false;  ///< The Caster has not seen to it that each value is stored whole.
  };

  UserTable table;
  std::vector<Feed> feeds;
};

/// The table that the stream is to fill, by its exact name or by the one that Culvert would give
/// it. Throws a configuration Error if there is none.
UserTable find_user_table(Warehouse& warehouse, const ConfiguredStream& stream,
                          const TableName& target);

/// Sets `staging` to a layout whose types are the table's, as far as Culvert knows them, so that a
/// value which does not fit is found by the Caster. Throws a configuration Error for a field that
/// has no column.
UserTablePlan plan_user_table(const Dialect& dialect, UserTable table, Field fields,
                              const LoadSettings& settings, TableLayout& staging);

}  // namespace culvert
