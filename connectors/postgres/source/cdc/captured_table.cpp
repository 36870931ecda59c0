#include "connectors/postgres/source/cdc/captured_table.hpp"

#include <algorithm>
#include <functional>

#include "connectors/postgres/source/cdc/publication.hpp"

namespace culvert::postgres_source::cdc {
namespace {

// ATTACH PARTITION rewrites the catalog row of every column. So a table was born a partition if any
// of those is still from the command that made its system columns.
constexpr std::string_view tree_sql = R"(
    SELECT root, pg_has_role(c.relowner, 'USAGE'), c.relkind, c.oid,
           format('%s.%I', c.relnamespace::regnamespace, c.relname),
           c.relkind = 'r' AND c.relpersistence = 'p', c.relreplident = 'f',
           (SELECT json_agg(a.attname) FROM pg_index i, pg_attribute a
            WHERE i.indrelid = c.oid AND i.indimmediate AND i.indisvalid
              AND CASE c.relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END
              AND a.attrelid = c.oid AND a.attnum = ANY (i.indkey[0:i.indnkeyatts - 1])),
           EXISTS (SELECT FROM pg_index
                   WHERE indrelid = c.oid AND indisprimary AND NOT indimmediate),
           CASE WHEN c.reltoastrelid <> 0 AND c.relreplident <> 'f' AND EXISTS (
                  SELECT FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND attlen = -1
                                             AND NOT attisdropped AND attgenerated = '')
                THEN pg_relation_size(c.reltoastrelid) END,
           c.relfilenode,
           (SELECT json_agg(attname) FROM pg_attribute WHERE attrelid = c.oid AND atthasmissing),
           (SELECT json_agg(ARRAY(SELECT attname FROM pg_attribute
                                  WHERE attrelid = c.oid AND attnum = ANY (u.conkey)))
            FROM pg_constraint u WHERE u.conrelid = c.oid AND u.contype = 'u' AND u.condeferrable),
           (SELECT xmin FROM pg_inherits WHERE inhrelid = c.oid AND c.oid <> root),
           c.oid <> root AND NOT EXISTS (
             SELECT FROM pg_attribute a JOIN pg_attribute s USING (attrelid)
             WHERE attrelid = c.oid AND a.attnum > 0 AND s.attnum = -1
               AND a.xmin = s.xmin AND a.cmin = s.cmin)
           AND EXISTS (SELECT FROM pg_partition_tree(c.oid) WHERE pg_relation_size(relid) > 0),
           c.xmin, c.cmin,
           (SELECT min(p.pubname) FROM pg_publication p
            WHERE (p.pubupdate OR p.pubdelete) AND CASE
              WHEN EXISTS (SELECT FROM pg_publication_rel r
                           WHERE r.prrelid IN (root, c.oid) AND r.prpubid = p.oid
                             AND to_json(r)->>'prattrs' IS NOT NULL) THEN true
              WHEN to_json(p)->>'pubgencols' = 'n' AND EXISTS (
                     SELECT FROM pg_attribute WHERE attrelid = c.oid AND attgenerated = 's')
                THEN EXISTS (SELECT FROM pg_get_publication_tables(p.pubname::text)
                             WHERE relid IN (root, c.oid)) END),
           (SELECT json_agg(json_build_array(a.oid, a.relnamespace, concat(
                     (SELECT xmin FROM pg_depend WHERE (classid, objid) = (a.tableoid, a.oid)
                                                   AND refclassid = 'pg_namespace'::regclass), '/',
                     (SELECT xmin FROM pg_inherits WHERE inhrelid = a.oid AND a.relispartition)))
                   ORDER BY a.oid)
            FROM pg_class a WHERE c.oid = root AND a.oid = ANY (
              ARRAY(SELECT relid::oid FROM pg_partition_ancestors(root)) || root)),
           (SELECT json_agg(json_build_array(
                     coalesce((SELECT u.oid FROM pg_constraint u
                               WHERE u.conrelid = c.oid AND u.conindid = i.indexrelid
                                 AND u.contype IN ('p', 'u')), i.indexrelid),
                     ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = c.oid
                             AND attnum = ANY (i.indkey[0:i.indnkeyatts - 1]))))
            FROM pg_index i
            WHERE c.oid = root AND i.indrelid = c.oid AND i.indisunique AND i.indimmediate
              AND i.indisvalid AND i.indpred IS NULL AND i.indexprs IS NULL),
           pg_snapshot_xmin(pg_current_snapshot())
    FROM unnest($1::oid[]) root,
         LATERAL (SELECT root AS oid UNION SELECT relid::oid FROM pg_partition_tree(root)) tree
         JOIN pg_class c ON c.oid = tree.oid
    ORDER BY c.oid)";

Leaf read_leaf(const SqlRow& row) {
  Leaf leaf{.oid = to_oid(row[3]),
            .sql_name = *row[4],
            .logged = row[5] == "t",
            .full_identity = row[6] == "t",
            .identity = Json::parse(row[7].value_or("[]")).texts(),
            .deferrable_key = row[8] == "t",
            .may_have_large_values = row[9].has_value(),
            .has_large_values = to_integer(row[9]) > 0,
            .file = to_oid(row[10]),
            .writer = to_oid(row[15]),
            .command = to_integer(row[16]),
            .partial_publication = row[17].value_or(""),
            .filled_columns = Json::parse(row[11].value_or("[]")).texts()};
  const Json uniques = Json::parse(row[12].value_or("[]"));
  for (const Json& columns : uniques.items()) leaf.deferrable_uniques.push_back(columns.texts());
  return leaf;
}

bool includes(const std::vector<std::string>& whole, const std::vector<std::string>& part) {
  return std::ranges::all_of(part,
                             [&](const auto& name) { return std::ranges::count(whole, name) > 0; });
}

void read_root(CapturedTable& table, const SqlRow& row) {
  table.owned = row[1] == "t";
  const Json ancestors = Json::parse(row[18].value_or("[]"));
  for (const Json& each : ancestors.items()) {
    const std::vector<std::string> parts = each.texts();
    table.ancestors.push_back({to_oid(parts[0]), to_oid(parts[1]), parts[2]});
  }
  const Json keys = Json::parse(row[19].value_or("[]"));
  for (const Json& key : keys.items()) {
    table.unique_keys.push_back({key.items()[0].text(), key.items()[1].texts()});
  }
  table.oldest_running_transaction = to_integer(row[20]);
}

void leave_out_unlogged_columns(Relation& relation, bool keeps_stored) {
  std::vector<std::string> generated;
  std::erase_if(relation.table.columns, [&](const extract::SourceColumn& column) {
    const char kind = relation.attributes.at(column.name).generated;
    if (kind == '\0' || (kind == 's' && keeps_stored)) return column.name.starts_with(cdc_prefix);
    generated.push_back(column.name);
    return true;
  });
  if (generated.empty()) return;
  relation.table.warnings.push_back(Warning::about(
      relation.table.id, WarningCode::columns_left_out,
      fmt::format("left out, because the log does not carry generated columns: {}. Compute them in "
                  "the destination, or read the table without `replication: cdc`",
                  some_of(generated))));
}

}  // namespace

std::vector<std::string> CapturedTable::key_guards() const {
  std::vector<std::string> ids;
  for (const UniqueKey& key : unique_keys) {
    if (includes(relation.table.key, key.columns)) ids.push_back(key.id);
  }
  return ids;
}

std::string CapturedTable::generated_column(char kind) const {
  for (const auto& [name, attribute] : relation.attributes) {
    if (attribute.generated == kind) return name;
  }
  return "";
}

/// `reason`, and the statements that give a full replica identity to the leaves that need one. A
/// full identity takes in every column, and UPDATE and DELETE fail if one of those is not
/// published.
std::string CapturedTable::needs_full_identity(
    std::string_view reason, const std::function<bool(const Leaf&)>& needs) const {
  std::string statements;
  for (const Leaf& leaf : leaves) {
    if (leaf.full_identity || !needs(leaf)) continue;
    if (const std::string column = generated_column('v'); !column.empty()) {
      return fmt::format(
          "{}. That takes a full replica identity, under which its virtual generated column '{}' "
          "would make UPDATE and DELETE fail. Make that STORED, or use `read: full_refresh`",
          reason, column);
    }
    if (!leaf.partial_publication.empty()) {
      return fmt::format(
          "{}. That takes a full replica identity, under which UPDATE and DELETE would fail, "
          "because the publication '{}' lacks some of its columns. First take away its column "
          "list, or give it publish_generated_columns = stored",
          reason, leaf.partial_publication);
    }
    statements += fmt::format(" ALTER TABLE {} REPLICA IDENTITY FULL;", leaf.sql_name);
  }
  return statements.empty() ? "" : fmt::format("{}. Run:{}", reason, statements);
}

std::string CapturedTable::problem(const std::vector<std::string>& key) const {
  if (!relation.is_table() || !std::ranges::all_of(leaves, &Leaf::logged)) {
    return "the log holds no changes of views, or of unlogged or foreign tables. Use `read: "
           "full_refresh`";
  }
  if (relation.is_hypertable) {
    return "the log holds a hypertable's changes under its chunks. Use `read: full_refresh`, or a "
           "connection with a cursor";
  }
  if (const std::string column = generated_column('v');
      !column.empty() && std::ranges::any_of(leaves, &Leaf::full_identity)) {
    return fmt::format(
        "it has REPLICA IDENTITY FULL and the virtual generated column '{}', so publishing it "
        "would make UPDATE and DELETE fail. Make that STORED, or use `read: full_refresh`",
        column);
  }
  if (std::ranges::any_of(leaves, &Leaf::deferrable_key)) {
    return "its primary key is DEFERRABLE, so two rows in the log can share a key. Make it NOT "
           "DEFERRABLE, or use `read: full_refresh`";
  }
  for (const Leaf& leaf : leaves) {
    const auto is_in_key = [&](const auto& columns) { return includes(key, columns); };
    const bool has_identity_in_key = !leaf.identity.empty() && is_in_key(leaf.identity);
    if (has_identity_in_key || std::ranges::none_of(leaf.deferrable_uniques, is_in_key)) continue;
    return "its `key` is unique only by a DEFERRABLE constraint, so two rows in the log can share "
           "it. Make that NOT DEFERRABLE, or use the primary key";
  }
  if (relation.kind == 'p' && relation.table.key.empty()) {
    return "it has no primary key, so once it is published UPDATE and DELETE would fail on new "
           "partitions. Add one, or use `read: full_refresh`";
  }
  for (const std::string& name : key) {
    if (relation.table.column(name) != nullptr) continue;
    return fmt::format(
        "the key's column '{}' is generated or may not be read, so changes cannot "
        "be matched to rows. Use `read: full_refresh`",
        name);
  }
  std::string text = needs_full_identity(
      "it has no key that the log records, so publishing it would make UPDATE and DELETE fail. Add "
      "a primary key, or have the log record whole rows",
      [](const Leaf& leaf) { return leaf.identity.empty(); });
  if (!text.empty()) return text;
  text = needs_full_identity("the log does not record the key of a deleted row",
                             [&](const Leaf& leaf) { return !includes(leaf.identity, key); });
  if (!text.empty()) return text;
  return needs_full_identity(
      "it holds large values, which the log omits from updates that leave them alone",
      &Leaf::has_large_values);
}

std::string CapturedTable::advice() const {
  return needs_full_identity(
      "the log must record whole rows before it holds a value over about 2 KB",
      &Leaf::may_have_large_values);
}

CapturedTables inspect_tables(postgres::Connection& connection, const Relations& relations,
                              const Publication& publication) {
  CapturedTables tables;
  std::map<Oid, CapturedTable*> by_oid;
  std::vector<std::string> oids;
  for (const auto& [id, relation] : relations) {
    CapturedTable& table = tables[id] = {relation};
    leave_out_unlogged_columns(table.relation, publication.can_carry_generated());
    by_oid[relation.oid] = &table;
    if (relation.is_table()) oids.push_back(std::to_string(relation.oid));
  }
  for (const SqlRow& row : connection.query(std::string(tree_sql), {"{" + join(oids, ",") + "}"})) {
    CapturedTable& table = *by_oid.at(to_oid(row[0]));
    if (row[3] == row[0]) read_root(table, row);
    if (row[2] != "p") table.leaves.push_back(read_leaf(row));
    if (row[13]) {
      table.partitions.push_back({to_oid(row[3]), *row[4], to_integer(row[13]), row[14] == "t"});
    }
  }
  return tables;
}

}  // namespace culvert::postgres_source::cdc
