#include "connectors/postgres/destination/postgres_user_tables.hpp"

#include "connectors/postgres/connection.hpp"
#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::postgres {
namespace {

class PostgresUserTables final : public UserTables {
 public:
  explicit PostgresUserTables(Session& session) : session_(session) {}

  std::optional<UserTable> find(const TableName& name) override {
    const std::vector<SqlRow> found = session_.query(R"(
        SELECT c.oid, c.relkind, bool_or(t.tgenabled = 'O'), bool_or(t.tgenabled IN ('A', 'R')),
               format('GRANT SET ON PARAMETER session_replication_role TO %I', current_user)
        FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
        LEFT JOIN pg_trigger t ON NOT t.tgisinternal
          AND (t.tgrelid = c.oid OR t.tgrelid IN (SELECT relid FROM pg_partition_tree(c.oid)))
        WHERE n.nspname = $1 AND c.relname = $2 AND c.relkind IN ('r', 'p') GROUP BY 1, 2)",
                                                     {name.schema, name.name});
    if (found.empty()) return std::nullopt;
    const SqlRow& facts = found[0];
    if (!can_suspend_keys() && facts[2] == "t") {
      throw Error(
          ErrorKind::configuration,
          "'{}' has triggers, which must not fire for copied rows, and the user may not suspend "
          "them. Disable them, connect as a superuser, or from PostgreSQL 15 run: {}",
          name.label(), *facts[4]);
    }
    UserTable table{
        name, {}, facts[3] == "t", facts[1] == "r" ? "ONLY " : "", "OVERRIDING SYSTEM VALUE "};
    for (const SqlRow& row : session_.query(columns_sql, {facts[0]}))
      table.columns.push_back(column_of(row));
    return table;
  }

  std::vector<ForeignKey> foreign_keys() override {
    return group_foreign_keys(session_.query(R"(
        SELECT conname, tn.nspname, t.relname, ta.attname, pn.nspname, p.relname, pa.attname
        FROM pg_constraint k
        JOIN pg_class t ON t.oid = conrelid JOIN pg_namespace tn ON tn.oid = t.relnamespace
        JOIN pg_class p ON p.oid = confrelid JOIN pg_namespace pn ON pn.oid = p.relnamespace,
        unnest(conkey, confkey) WITH ORDINALITY AS pair (own, parent, place), pg_attribute ta, pg_attribute pa
        WHERE contype = 'f' AND conparentid = 0 AND convalidated
          AND (ta.attrelid, ta.attnum) = (t.oid, own) AND (pa.attrelid, pa.attnum) = (p.oid, parent)
        ORDER BY k.oid, place)",
                                             {}));
  }

  bool can_suspend_keys() override {
    if (may_suspend_) return *may_suspend_;
    // Hosted servers grant this in ways of their own, so we try it. The plan asks first, outside
    // any transaction.
    try {
      session_.execute("SELECT set_config('session_replication_role', 'replica', true)", {});
      may_suspend_ = true;
    } catch (const ServerError& error) {
      if (error.sqlstate() != "42501") throw;
      may_suspend_ = false;
    }
    return *may_suspend_;
  }

  void suspend_checks(bool suspended) override {
    if (can_suspend_keys()) {
      session_.execute(suspended ? "SET LOCAL session_replication_role = replica"
                                 : "SET LOCAL session_replication_role TO DEFAULT",
                       {});
    } else if (suspended) {
      session_.execute("SET CONSTRAINTS ALL DEFERRED", {});
    }
  }

  void advance_sequence(const UserTable& table, const UserColumn& column) override {
    const Dialect& dialect = session_.dialect();
    session_.query(
        fmt::format(R"(
        SELECT setval(s.seqrelid, reached)
        FROM pg_sequence s, {0} AS q, (SELECT max({1}) AS high, min({1}) AS low FROM {2}) AS loaded,
             LATERAL (SELECT CASE WHEN s.seqincrement > 0 THEN high ELSE low END::bigint AS reached) AS far
        WHERE s.seqrelid = $1::regclass AND reached BETWEEN s.seqmin AND s.seqmax
          AND sign(reached::numeric - q.last_value) <> -sign(s.seqincrement))",
                    column.sequence, dialect.quote(column.name), dialect.table(table.name)),
        {column.sequence});
  }

 private:
  // A domain's base type may be another domain.
  static constexpr const char* columns_sql = R"(
      SELECT a.attname, format_type(base.oid, base.modifier), a.attgenerated <> '', a.attidentity = 'a',
             format_type(a.atttypid, -1), base.category,
             CASE WHEN base.category = 'N' THEN coalesce(
               (SELECT min(s.oid::regclass::text) FROM pg_attrdef f, pg_depend d, pg_class s
                WHERE (f.adrelid, f.adnum) = (a.attrelid, a.attnum) AND (d.classid, d.objid) = (f.tableoid, f.oid)
                  AND (s.tableoid, s.oid) = (d.refclassid, d.refobjid) AND s.relkind = 'S'),
               pg_get_serial_sequence(a.attrelid::regclass::text, a.attname)) END,
             format_type(base.oid, -1)
      FROM pg_attribute a, LATERAL (
        WITH RECURSIVE chain (oid, modifier, depth) AS (
          SELECT a.atttypid, a.atttypmod, 0
          UNION ALL
          SELECT typbasetype, typtypmod, depth + 1 FROM pg_type JOIN chain USING (oid) WHERE typtype = 'd')
        SELECT oid, modifier, typcategory AS category FROM chain JOIN pg_type USING (oid)
        ORDER BY depth DESC LIMIT 1) AS base
      WHERE a.attrelid = $1 AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum)";

  static UserColumn column_of(const SqlRow& row) {
    UserColumn column{*row[0], *row[1], row[2] == "t", row[3] == "t"};
    // Without its modifiers, because a cast would cut a value that storing refuses. Every type can
    // be read from text, but these have shorter ways.
    const bool is_direct = std::string_view("NBDS").find(*row[5]) != std::string_view::npos;
    const auto cast_to = [&](const std::string& type) {
      return is_direct ? Conversion{{"CAST(", " AS " + type + ")"}}
                       : Conversion{{"CAST(CAST(", " AS text) AS " + type + ")"}};
    };
    column.cast = cast_to(*row[4]);
    const std::string whole = column.sql_type == "date[]" ? "timestamp[]" : *row[7];
    if (whole != column.sql_type) {
      column.kept = cast_to(column.sql_type);
      column.kept.parts.back() += "::" + whole;
      column.whole = cast_to(whole);
    }
    column.sequence = row[6].value_or("");
    return column;
  }

  std::optional<bool> may_suspend_;
  Session& session_;
};

}  // namespace

std::unique_ptr<UserTables> make_user_tables(Session& session) {
  return std::make_unique<PostgresUserTables>(session);
}

}  // namespace culvert::postgres
