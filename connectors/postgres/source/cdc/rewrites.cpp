#include "connectors/postgres/source/cdc/rewrites.hpp"

namespace culvert::postgres_source::cdc {

bool is_harmless_rewrite(postgres::Connection& connection, const CapturedTable& table,
                         const Leaf& leaf, std::int64_t horizon, bool truncated) {
  const Relation& relation = table.relation;
  const std::string in_leaf = fmt::format("tableoid = {}", leaf.oid);
  if (!truncated) return relation.has_row_before(connection, horizon, in_leaf);
  if (relation.storage.empty()) return false;  // The user may not read xmin.
  // ALTER TABLE writes all the rows, and then puts the new file in place. After TRUNCATE, rows come
  // only from later commands.
  return !relation.has_row(connection,
                           fmt::format("{} AND xmin = '{}' AND cmin::text::bigint <= {}", in_leaf,
                                       leaf.writer, leaf.command));
}

}  // namespace culvert::postgres_source::cdc
