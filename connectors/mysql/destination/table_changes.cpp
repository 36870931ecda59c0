#include "connectors/mysql/destination/table_changes.hpp"

#include "support/digest.hpp"

namespace culvert::mysql {
namespace {

std::string spare_for(const std::string& column) {
  return std::string(staging_prefix) + md5_hex(column);
}

void drop_spares(Warehouse& warehouse, const TableName& table) {
  const TableFacts facts = warehouse.describe(table);
  for (const std::string& column : facts.columns) {
    if (!facts.has(spare_for(column))) continue;
    warehouse.alter(fmt::format("ALTER TABLE {} DROP COLUMN {}", warehouse.dialect().table(table),
                                spare_for(column)));
  }
}

/// The new definition of a column, with the comment that a user has given it.
std::string redefined(Warehouse& warehouse, const TableName& table, const Column& column) {
  std::string definition = warehouse.dialect().column_definitions({column});
  if (column.type.kind == ValueType::json) return definition;
  for (const SqlRow& row : warehouse.query(R"(
      SELECT column_comment FROM information_schema.columns
      WHERE table_schema = $1 AND table_name = $2 AND column_name = $3
        AND column_comment NOT IN ('', 'JSON'))",
                                           {table.schema, table.name, column.name})) {
    definition += with_parameters(" COMMENT $1", row);
  }
  return definition;
}

void convert(Warehouse& warehouse, const TableName& table, std::vector<std::string> assignments) {
  const Dialect& dialect = warehouse.dialect();
  // Assigning to a column keeps ON UPDATE CURRENT_TIMESTAMP from touching it.
  for (const SqlRow& row : warehouse.query(R"(
      SELECT column_name FROM information_schema.columns
      WHERE table_schema = $1 AND table_name = $2 AND lower(extra) LIKE '%on update%')",
                                           {table.schema, table.name})) {
    assignments.push_back(fmt::format("{0} = {0}", dialect.quote(*row[0])));
  }
  warehouse.execute(fmt::format("UPDATE {} SET {}", dialect.table(table), join(assignments, ", ")),
                    {});
}

}  // namespace

std::vector<std::string> indexes_of(Connection& connection, const TableName& table,
                                    const SqlValue& column) {
  return first_column(connection.query(R"(
      SELECT DISTINCT index_name FROM information_schema.statistics
      WHERE table_schema = $1 AND table_name = $2 AND ($3 IS NULL OR column_name = $3))",
                                       {table.schema, table.name, column}));
}

std::vector<std::string> retyping_blockers(Connection& connection, const MysqlDialect& dialect,
                                           const TableName& table, const Column& from,
                                           const Column& to) {
  std::vector<std::string> found;
  const auto add = [&](const char* kind, const std::vector<std::string>& names) {
    for (const std::string& name : names) found.push_back(kind + name);
  };
  const auto ask = [&](const char* sql) {
    return first_column(
        connection.query(sql, {table.schema, table.name, from.name, dialect.quote(from.name)}));
  };
  // MariaDB spells the lack of a default as a word.
  add("its ", ask(R"(
      SELECT if(is_nullable = 'NO', 'NOT NULL', 'DEFAULT') FROM information_schema.columns
      WHERE table_schema = $1 AND table_name = $2 AND column_name = $3
        AND (is_nullable = 'NO' OR column_default <> 'NULL'))"));
  // No index can cover all of a LONGTEXT.
  if (dialect.column_type(to).starts_with("LONG"))
    add("index ", indexes_of(connection, table, from.name));
  if (dialect.widened_value(from, to).empty()) return found;

  add("trigger ", ask(R"(
      SELECT trigger_name FROM information_schema.triggers
      WHERE event_object_schema = $1 AND event_object_table = $2 AND event_manipulation = 'UPDATE')"));
  add("constraint ", ask(R"(
      SELECT DISTINCT t.constraint_name FROM information_schema.table_constraints AS t
      JOIN information_schema.check_constraints AS c ON c.constraint_name = t.constraint_name
      WHERE t.table_schema = $1 AND t.table_name = $2 AND c.constraint_schema = $1
        AND locate($4, c.check_clause))"));
  return found;
}

void change_table(Warehouse& warehouse, const MysqlDialect& dialect, const TableChange& change) {
  std::vector<std::string> spares;
  std::vector<std::string> conversions;
  std::vector<std::string> steps;
  for (const auto& [from, to, blank] : change.retyped) {
    if (dialect.column_type(from) == dialect.column_type(to)) continue;
    const std::string value = blank ? "" : dialect.widened_value(from, to);
    const std::string definition = redefined(warehouse, change.table, to);
    if (value.empty()) {
      steps.push_back("MODIFY COLUMN " + definition);
      continue;
    }
    const std::string old = dialect.quote(from.name);
    const std::string spare = spare_for(from.name);
    spares.push_back(fmt::format("ADD COLUMN {} {} AFTER {}", spare, dialect.column_type(to), old));
    conversions.push_back(spare + " = " + value);
    steps.push_back(fmt::format("DROP COLUMN {}, CHANGE COLUMN {} {}", old, spare, definition));
  }
  for (const Column& column : change.added)
    steps.push_back("ADD COLUMN " + dialect.column_definitions({column}));

  const std::string head = "ALTER TABLE " + dialect.table(change.table) + " ";
  // A killed run may have left some.
  drop_spares(warehouse, change.table);
  try {
    if (!spares.empty()) {
      warehouse.alter(head + join(spares, ", "));
      convert(warehouse, change.table, conversions);
    }
    if (!steps.empty()) warehouse.alter(head + join(steps, ", "));
  } catch (const Error&) {
    try_to("drop the spare columns of " + change.table.label(),
           [&] { drop_spares(warehouse, change.table); });
    throw;
  }
}

}  // namespace culvert::mysql
