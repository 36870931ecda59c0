#include "connectors/postgres/source/cdc/publication.hpp"

#include <algorithm>

#include "support/digest.hpp"

namespace culvert::postgres_source::cdc {

Publication::Publication(postgres::Connection& connection, std::string name)
    : name_(std::move(name)), knows_generated_(connection.server_version() >= 180000) {
  const SqlRow found = connection.query(R"(
      SELECT p.oid, coalesce(pg_has_role(pubowner, 'USAGE'),
                             has_database_privilege(current_database(), 'CREATE')),
             puballtables, pubinsert AND pubupdate AND pubdelete AND pubtruncate, pubviaroot,
             p.xmin, to_json(p)->>'pubgencols'
      FROM (SELECT) one_row LEFT JOIN pg_publication p ON pubname = $1)",
                                        {name_})[0];
  oid_ = to_oid(found[0]);
  writable_ = found[1] == "t";
  all_tables_ = found[2] == "t";
  all_operations_ = found[3] != "f";
  via_partition_root_ = found[4] == "t";
  version_ = found[5].value_or("");
  carries_generated_ = found[6] == "s";
  if (!exists() || all_tables_) return;
  if (connection.server_version() >= 150000) {
    for (const SqlRow& row : connection.query(
             "SELECT pnnspid, oid FROM pg_publication_namespace WHERE pnpubid = $1", {found[0]})) {
      schemas_[to_oid(row[0])] = to_oid(row[1]);
    }
  }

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

std::string Publication::route_to(const CapturedTable& table) const {
  if (all_tables_ || names(table.relation.oid)) return "";
  const auto entry = [](const std::map<Oid, Oid>& entries, Oid oid) {
    return entries.contains(oid) ? entries.at(oid) : 0;
  };
  std::string route;
  bool covered = false;
  for (const Ancestor& ancestor : table.ancestors) {
    covered = covered || names(ancestor.oid) || schemas_.contains(ancestor.schema);
    route += fmt::format("{} {} {};", entry(listed_, ancestor.oid),
                         entry(schemas_, ancestor.schema), ancestor.ties);
  }
  // Each partition is then published by itself, and a new one may have been so only later.
  for (const Leaf& leaf : covered ? std::vector<Leaf>() : table.leaves) {
    route += fmt::format("{} {};", leaf.oid, entry(listed_, leaf.oid));
  }
  return md5_hex(route);
}

bool Publication::must_carry_generated_for(const CapturedTable& table) const {
  return exists() && !carries_generated_ && can_carry_generated() &&
         !table.generated_column('s').empty();
}

std::string Publication::statement_to_carry_generated() const {
  return fmt::format("ALTER PUBLICATION {} SET (publish_generated_columns = stored);",
                     quote_identifier(name_));
}

std::string Publication::problem(const CapturedTable& table) const {
  const auto remedy = [&](std::string_view fault, std::string_view setting) {
    return fmt::format(
        "the publication '{}' {}. Name another in `publication`, or run: ALTER "
        "PUBLICATION {} SET ({});",
        name_, fault, quote_identifier(name_), setting);
  };
  if (knows_generated_ && !can_carry_generated() && !table.generated_column('s').empty() &&
      std::ranges::any_of(table.leaves, &Leaf::full_identity)) {
    return remedy("leaves out its generated columns, which makes UPDATE and DELETE fail",
                  "publish_generated_columns = stored");
  }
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
  const bool with_generated = !exists() && knows_generated_;
  const bool must_alter = knows_generated_ && exists() && !carries_generated_ &&
                          std::ranges::any_of(tables, [](auto* table) {
                            return !table->generated_column('s').empty();
                          });
  return fmt::format("{}{} PUBLICATION {}{}{};",
                     must_alter ? statement_to_carry_generated() + " " : "",
                     exists() ? "ALTER" : "CREATE", quote_identifier(name_), list,
                     with_generated ? " WITH (publish_generated_columns = stored)" : "");
}

}  // namespace culvert::postgres_source::cdc
