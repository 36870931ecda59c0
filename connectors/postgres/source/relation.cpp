#include "connectors/postgres/source/relation.hpp"

#include "protocol/decimal.hpp"

namespace culvert::postgres_source {
namespace {

constexpr std::string_view relations_sql = R"(
    SELECT c.oid, n.nspname, c.relname, c.relkind, c.relispartition,
           has_schema_privilege(n.oid, 'USAGE'), has_any_column_privilege(c.oid, 'SELECT'),
           current_user, parts.estimate,
           CASE WHEN has_table_privilege(c.oid, 'SELECT') AND parts.local
                THEN c.oid || '/' || c.relfilenode END,
           (SELECT json_agg(a.attname ORDER BY k.position)
            FROM pg_constraint p, unnest(p.conkey) WITH ORDINALITY k (attnum, position),
                 pg_attribute a
            WHERE p.conrelid = c.oid AND p.contype = 'p'
              AND a.attrelid = c.oid AND a.attnum = k.attnum),
           c.relnatts
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
         LATERAL (WITH RECURSIVE tree (oid) AS (
                    SELECT c.oid UNION ALL
                    SELECT inhrelid FROM pg_inherits, tree
                    WHERE inhparent = tree.oid AND c.relkind = 'p')
                  SELECT sum(reltuples::bigint) FILTER (WHERE reltuples > 0) AS estimate,
                         bool_and(relkind IN ('r', 'm')) AS local
                  FROM pg_class
                  WHERE oid = ANY (ARRAY(SELECT oid FROM tree)) AND relkind <> 'p') parts
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND )";

constexpr std::string_view columns_sql = R"(
    SELECT a.attrelid, a.attname, a.atttypid, format_type(a.atttypid, a.atttypmod), a.attnotnull,
           has_column_privilege(a.attrelid, a.attnum, 'SELECT'), o.collisdeterministic, a.attnum,
           a.attgenerated <> '', a.atthasdef OR a.atthasmissing OR a.attidentity <> '', a.xmin
    FROM pg_attribute a LEFT JOIN pg_collation o ON o.oid = a.attcollation
    WHERE a.attrelid = ANY ($1) AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY a.attrelid, a.attnum)";

Relation read_relation(const SqlRow& row) {
  Relation relation{.table = {.id = {*row[2], *row[1]}},
                    .last_attribute = to_integer(row[11]),
                    .oid = to_oid(row[0]),
                    .kind = row[3]->at(0),
                    .is_partition = row[4] == "t",
                    .storage = row[9].value_or("")};
  extract::Table& table = relation.table;
  table.estimated_rows = parse_integer(row[8].value_or(""));
  table.key = Json::parse(row[10].value_or("[]")).texts();
  table.hints.named_only =
      !relation.is_table() || relation.is_partition || extract::is_bookkeeping_table(table.id.name);

  std::string grants;
  const std::string user = quote_identifier(*row[7]);
  if (row[5] != "t") {
    grants = fmt::format(" GRANT USAGE ON SCHEMA {} TO {};", quote_identifier(*row[1]), user);
  }
  if (row[6] != "t") grants += fmt::format(" GRANT SELECT ON {} TO {};", relation.sql_name(), user);
  if (!grants.empty()) table.hints.problem = "permission to read it is denied. Run:" + grants;
  return relation;
}

void add_column(Relation& relation, const SqlRow& row, TypeCatalog& types) {
  const std::string& name = *row[1];
  if (row[5] != "t") return relation.denied_columns.push_back(name);
  const Type& type = types.find(to_oid(row[2]));
  // Under a nondeterministic collation, equal cursors can be spelled differently.
  const bool exact = row[6] != "f";
  relation.table.columns.push_back(
      {.name = name,
       .sql_type = *row[3] + (exact ? "" : " with a nondeterministic collation"),
       .type = type.value_type,
       .schema = type.schema(*row[3]),
       .nullable = row[4] != "t",
       .usable_as_cursor = type.usable_as_cursor && exact});
  relation.attributes[name] = {to_integer(row[7]), to_oid(row[2]), type.encoding,
                               row[8] == "t",      row[9] == "t",  to_integer(row[10])};
}

Relations find_where(postgres::Connection& connection, TypeCatalog& types,
                     std::string_view condition, const std::string& parameter) {
  Relations relations;
  std::map<Oid, Relation*> by_oid;
  std::vector<std::string> oids;
  for (const SqlRow& row :
       connection.query(std::string(relations_sql).append(condition), {parameter})) {
    Relation& relation = relations[{*row[2], *row[1]}] = read_relation(row);
    by_oid[relation.oid] = &relation;
    oids.push_back(*row[0]);
  }
  for (const SqlRow& row :
       connection.query(std::string(columns_sql), {"{" + join(oids, ",") + "}"})) {
    add_column(*by_oid.at(to_oid(row[0])), row, types);
  }
  return relations;
}

}  // namespace

std::string Relation::sql_name() const {
  return quote_identifier(table.id.space) + "." + quote_identifier(table.id.name);
}

Relations find_relations(postgres::Connection& connection, TypeCatalog& types,
                         const std::string& schema) {
  return find_where(connection, types, R"(
      CASE WHEN $1 <> '' THEN n.nspname = $1
           ELSE n.nspname <> 'information_schema' AND NOT starts_with(n.nspname, 'pg_') END)",
                    schema);
}

Relations find_relations(postgres::Connection& connection, TypeCatalog& types,
                         const std::vector<StreamId>& streams) {
  Json names = Json::array();
  for (const StreamId& stream : streams) names.push_back(stream.to_json());
  return find_where(connection, types, R"(
      (n.nspname, c.relname) IN (SELECT s->>'namespace', s->>'name'
                                 FROM json_array_elements($1) s))",
                    names.dump());
}

}  // namespace culvert::postgres_source
