// All the DDL of a load, but for its staging. It stays out of the transaction of the rows, because
// it locks readers out, and because some databases commit it at once.

#pragma once

#include "connectors/shared/load/ledger.hpp"
#include "connectors/shared/load/load_plan.hpp"
#include "connectors/shared/load/stager.hpp"

namespace culvert {

/// Before a commit: brings a stream's tables to the planned layout, except those that their staging
/// will become. It only adds and widens, so it can be repeated, and a run that fails afterwards has
/// lost nothing.
void migrate(Warehouse& warehouse, Ledger& ledger, const LoadPlan& plan,
             const StagedStream& staged);

/// After a commit: indexes the first rows, and drops the columns that the commit has emptied. It
/// does not throw, because the tables are right without it.
void tidy(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& staged);

/// It does not throw either.
void drop_empty_column(Warehouse& warehouse, const TableName& table, const std::string& column);

}  // namespace culvert
