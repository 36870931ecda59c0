#include "connectors/postgres/source/relation.hpp"

#include <algorithm>

#include "connectors/shared/extract/database.hpp"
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
           c.relnatts, parts.files, c.relrowsecurity AND row_security_active(c.oid),
           CASE WHEN c.relkind = 'r' AND c.relhassubclass THEN (
             WITH RECURSIVE heirs (oid) AS (
               SELECT c.oid UNION SELECT inhrelid FROM pg_inherits, heirs WHERE inhparent = heirs.oid)
             SELECT json_agg(json_build_object('name', h.relname, 'namespace', s.nspname)
                             ORDER BY s.nspname, h.relname)
             FROM heirs JOIN pg_class h USING (oid) JOIN pg_namespace s ON s.oid = h.relnamespace
             WHERE h.oid <> c.oid) END,
           concat(c.oid, (SELECT '/' || md5(ev_action::text) FROM pg_rewrite
                          WHERE ev_class = c.oid AND rulename = '_RETURN'))
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace,
         LATERAL (WITH RECURSIVE tree (oid) AS (
                    SELECT c.oid UNION ALL
                    SELECT inhrelid FROM pg_inherits, tree
                    WHERE inhparent = tree.oid AND c.relkind = 'p')
                  SELECT sum(reltuples::bigint) FILTER (WHERE reltuples > 0) AS estimate,
                         bool_and(relkind IN ('r', 'm')) AS local,
                         sum(relfilenode::bigint - oid::bigint) AS files
                  FROM pg_class
                  WHERE oid = ANY (ARRAY(SELECT oid FROM tree)) AND relkind <> 'p') parts
    WHERE c.relkind IN ('r', 'p', 'v', 'm', 'f') AND )";

// NOT NULL is only a claim on a foreign table, and since PostgreSQL 18 while it is NOT VALID.
constexpr std::string_view columns_sql = R"(
    SELECT a.attrelid, a.attname, a.atttypid, format_type(a.atttypid, a.atttypmod),
           a.attnotnull AND c.relkind <> 'f' AND NOT EXISTS (
             SELECT FROM pg_constraint WHERE conrelid = a.attrelid AND contype = 'n'
                                         AND NOT convalidated AND a.attnum = ANY (conkey)),
           has_column_privilege(a.attrelid, a.attnum, 'SELECT'), o.collisdeterministic, a.attnum,
           a.attgenerated, a.atthasdef OR a.atthasmissing OR a.attidentity <> '', a.xmin
    FROM pg_attribute a JOIN pg_class c ON c.oid = a.attrelid
         LEFT JOIN pg_collation o ON o.oid = a.attcollation
    WHERE a.attrelid = ANY ($1) AND a.attnum > 0 AND NOT a.attisdropped
    ORDER BY a.attrelid, a.attnum)";

bool is_chunk(const StreamId& table) {
  return table.space == "_timescaledb_internal" ||
         (table.name.starts_with("_hyper_") && table.name.ends_with("_chunk"));
}

void note_heirs(Relation& relation, const Json& heirs) {
  std::vector<StreamId>& others = relation.table.hints.more_rows_in;
  for (const Json& heir : heirs.items()) others.push_back(StreamId::from_json(heir));
  relation.is_hypertable = std::ranges::any_of(others, is_chunk);
  if (!relation.is_hypertable) return;
  others.clear();
  relation.storage.clear();  // Compressed chunks have no xmin.
}

Relation read_relation(const SqlRow& row) {
  Relation relation{.table = {.id = {*row[2], *row[1]}, .has_plain_text = has_plain_text},
                    .last_attribute = to_integer(row[11]),
                    .oid = to_oid(row[0]),
                    .kind = row[3]->at(0),
                    .is_partition = row[4] == "t",
                    .storage = row[9].value_or("")};
  extract::Table& table = relation.table;
  table.estimated_rows = parse_integer(row[8].value_or(""));
  table.files = row[12].value_or("");
  table.incarnation = *row[15];
  if (row[13] == "t") relation.warn_of_row_security();
  note_heirs(relation, Json::parse(row[14].value_or("[]")));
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
  const Type& type = types.find(to_oid(row[2]));
  const std::int64_t number = to_integer(row[7]);
  relation.attributes[name] = {number, type.encoding, row[8]->c_str()[0], row[9] == "t"};
  if (row[5] != "t") return;
  // Under a nondeterministic collation, equal cursors can be spelled differently.
  const bool exact = row[6] != "f";
  relation.table.columns.push_back(
      {.name = name,
       .sql_type = *row[3] + (type.spelling.empty() ? "" : " " + type.spelling) +
                   (exact ? "" : " with a nondeterministic collation"),
       .type = type.value_type,
       .schema = type.schema(*row[3]),
       .nullable = row[4] != "t",
       .usable_as_cursor = type.usable_as_cursor && exact,
       .mark = {number, to_integer(row[2]), to_integer(row[10]), type.spelling, type.facts}});
}

void warn_of_denied_columns(Relation& relation) {
  extract::Table& table = relation.table;
  if (table.columns.size() == relation.attributes.size() || !table.hints.problem.empty()) return;
  std::vector<std::string> denied;
  for (const auto& attribute : relation.attributes) {
    if (table.column(attribute.first) == nullptr) denied.push_back(attribute.first);
  }
  table.warnings.push_back(Warning::about(table.id, WarningCode::columns_left_out,
                                          "left out for lack of permission: " + some_of(denied) +
                                              ". GRANT SELECT on them to load them"));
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
  for (auto& entry : relations) warn_of_denied_columns(entry.second);
  return relations;
}

}  // namespace

void Relation::warn_of_row_security() {
  if (std::ranges::count(table.warnings, WarningCode::row_security, &Warning::code) > 0) return;
  table.warnings.push_back(Warning::about(
      table.id, WarningCode::row_security,
      "row-level security may hide some of its rows. Give the user BYPASSRLS, or connect as the "
      "table's owner. An incremental stream must then be read from the start, as after " +
          command_for("reset", table.id)));
  table.warnings.back().partial_read = true;
}

bool Relation::has_row(postgres::Connection& connection, std::string_view condition) const {
  return !connection
              .query(fmt::format("SELECT FROM {} WHERE {} LIMIT 1", sql_own_rows(), condition))
              .empty();
}

bool Relation::has_row_before(postgres::Connection& connection, std::int64_t transaction,
                              std::string_view condition) const {
  return !storage.empty() && transaction != 0 &&
         has_row(connection,
                 fmt::format("{} AND age(xmin) > age('{}'::xid8::xid)", condition, transaction));
}

std::string Relation::sql_from() const {
  const std::string& query = table.selection.sql;
  return (query.empty() ? sql_own_rows() : extract::enclosed(query)) + " AS " +
         quote_identifier(table.id.name);
}

Relation describe_query(postgres::Connection& connection, TypeCatalog& types,
                        const StreamId& stream, const std::string& sql) {
  Relation relation{.table = {.id = stream, .has_plain_text = has_plain_text, .selection = {sql}},
                    .kind = 'v'};
  std::string& problem = relation.table.hints.problem;
  connection.execute("SAVEPOINT describing");
  try {
    for (const SqlRow& column : connection.columns_of("SELECT * FROM " + relation.sql_from())) {
      if (relation.attributes.contains(*column[0])) {
        problem =
            fmt::format("its `sql` has two columns named '{}'. Rename one with AS", *column[0]);
        break;
      }
      // As columns_sql would describe a view's column that has no past.
      add_column(relation,
                 connection.query("SELECT 0, $1::text, $2::oid, format_type($2, $3), false, true, "
                                  "true, 0, '', false, 0",
                                  column)[0],
                 types);
    }
  } catch (const postgres::ServerError& error) {
    if (error.kind() == ErrorKind::transient) throw;
    problem = extract::describe_sql_error("sql", error);
    connection.execute("ROLLBACK TO describing");
  }
  connection.execute("RELEASE describing");
  return relation;
}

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
