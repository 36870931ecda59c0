#include "connectors/postgres/source/cdc/publication.hpp"

#include <algorithm>

namespace culvert::postgres_source::cdc {

Publication::Publication(postgres::Connection& connection, std::string name)
    : name_(std::move(name)) {
  const SqlRow found = connection.query(R"(
      SELECT p.oid, coalesce(pg_has_role(pubowner, 'USAGE'),
                             has_database_privilege(current_database(), 'CREATE')),
             puballtables, pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot
      FROM (SELECT) one_row LEFT JOIN pg_publication p ON pubname = $1)",
                                        {name_})[0];
  oid_ = to_oid(found[0]);
  writable_ = found[1] == "t";
  all_tables_ = found[2] == "t";
  all_operations_ = found[3] != "f";
  via_partition_root_ = found[4] == "t";
  if (!exists() || all_tables_) return;

  // Row filters and column lists came with PostgreSQL 15; as JSON they may be absent.
  for (const SqlRow& row : connection.query(R"(
      SELECT prrelid, oid, coalesce(to_json(r)->>'prqual', to_json(r)->>'prattrs')
      FROM pg_publication_rel r WHERE prpubid = $1)",
                                            {found[0]})) {
    listed_[to_oid(row[0])] = to_oid(row[1]);
    if (row[2]) filtered_.insert(to_oid(row[0]));
  }
  for (const SqlRow& row :
       connection.query("SELECT relid FROM pg_get_publication_tables($1)", {name_})) {
    published_.insert(to_oid(row[0]));
  }
}

Oid Publication::entry_of(const CapturedTable& table) const {
  if (const auto found = listed_.find(table.relation.oid); found != listed_.end()) {
    return found->second;
  }
  const bool implied =
      !table.leaves.empty() && std::ranges::all_of(table.leaves, [&](const Leaf& leaf) {
        return published_.contains(leaf.oid);
      });
  return all_tables_ || implied ? oid_ : 0;
}

std::string Publication::problem(const CapturedTable& table) const {
  const auto remedy = [&](std::string_view fault, std::string_view setting) {
    return fmt::format(
        "the publication '{}' {}. Name another in `publication`, or run: ALTER "
        "PUBLICATION {} SET ({});",
        name_, fault, quote_identifier(name_), setting);
  };
  if (!all_operations_) {
    return remedy("leaves out some kinds of change",
                  "publish = 'insert, update, delete, truncate'");
  }
  if (via_partition_root_ && (table.relation.kind == 'p' || table.relation.is_partition)) {
    return remedy("hides a TRUNCATE of a partition", "publish_via_partition_root = false");
  }
  if (std::ranges::none_of(table.leaves,
                           [&](const Leaf& leaf) { return filtered_.contains(leaf.oid); })) {
    return "";
  }
  return fmt::format(
      "the publication '{}' leaves out some of its rows or columns. Name another in "
      "`publication`, and choose columns with `exclude`",
      name_);
}

std::string Publication::statement_to_add(const std::vector<const CapturedTable*>& tables) const {
  std::vector<std::string> names;
  for (const CapturedTable* table : tables) names.push_back(table->relation.sql_own_rows());
  const std::string list =
      names.empty() ? "" : fmt::format(" {} TABLE {}", exists() ? "ADD" : "FOR", join(names, ", "));
  return fmt::format("{} PUBLICATION {}{};", exists() ? "ALTER" : "CREATE", quote_identifier(name_),
                     list);
}

}  // namespace culvert::postgres_source::cdc
