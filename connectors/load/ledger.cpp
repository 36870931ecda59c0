#include "connectors/load/ledger.hpp"

#include <algorithm>
#include <map>

#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"

namespace culvert {
namespace {

std::string text(const SqlValue& value) { return value.value_or(""); }

Json json(const SqlValue& value) { return value ? Json::parse(*value) : Json(); }

/// As text and not as the database's JSON, which would reorder keys and refuse U+0000.
SqlValue stored(const Json& value) { return value.is_null() ? SqlValue() : value.dump(); }

void require_known_format(const SqlValue& version, std::string_view table) {
  if (parse_integer(text(version)).value_or(0) <= ledger_format_version) return;
  throw Error(ErrorKind::configuration,
              "{} has rows in format {}, and this release reads up to format {}. Upgrade Culvert",
              table, text(version), ledger_format_version);
}

}  // namespace

Ledger::Ledger(Session& session, std::string connection)
    : session_(session),
      connection_(std::move(connection)),
      state_table_(session.dialect().table({home_schema(session), std::string(state_table_name)})),
      layout_table_(
          session.dialect().table({home_schema(session), std::string(layout_table_name)})),
      has_state_(has_table(state_table_name)),
      has_layout_(has_table(layout_table_name)) {}

bool Ledger::has_table(std::string_view name) {
  const TableName table{home_schema(session_), std::string(name)};
  const TableFacts facts = session_.describe(table);
  if (facts.exists() && std::ranges::count(facts.columns, "format_version") == 0) {
    throw Error(ErrorKind::configuration,
                "table '{}' belongs to another tool, and Culvert needs that name. Load into "
                "another schema or database",
                table.label());
  }
  return facts.exists();
}

void Ledger::create(std::set<std::string> schemas) {
  schemas.insert(home_schema(session_));
  const Dialect& dialect = session_.dialect();
  Transaction transaction(session_);
  session_.create_schemas(schemas);
  if (!has_table(state_table_name)) {
    session_.execute(
        fmt::format(R"(
        CREATE TABLE {} (
          connection_name text NOT NULL, stream_namespace text NOT NULL, stream_name text NOT NULL,
          target text NOT NULL, state_type text NOT NULL, state text, version bigint NOT NULL,
          run_id text NOT NULL, last_ab_id text NOT NULL, left_behind integer NOT NULL,
          updated_at {} NOT NULL, format_version integer NOT NULL,
          PRIMARY KEY (connection_name, target, stream_namespace, stream_name)))",
                    state_table_, dialect.column_type({.type = ValueType::timestamp_tz})),
        {});
  }
  if (!has_table(layout_table_name)) {
    session_.execute(fmt::format(R"(
        CREATE TABLE {} (
          table_schema text NOT NULL, table_name text NOT NULL, connection_name text NOT NULL,
          stream_namespace text NOT NULL, stream_name text NOT NULL, target text NOT NULL,
          ordinal integer NOT NULL, definition text NOT NULL, settings text,
          format_version integer NOT NULL,
          PRIMARY KEY (table_schema, table_name), UNIQUE (table_schema, target, ordinal)))",
                                 layout_table_),
                     {});
  }
  transaction.commit();
  has_state_ = has_layout_ = true;
}

std::vector<StateRow> Ledger::read_state() {
  if (!has_state_) return {};
  std::vector<StateRow> rows;
  const std::string sql = fmt::format(R"(
      SELECT format_version, stream_name, stream_namespace, target, state_type, state, version,
             run_id, last_ab_id, left_behind
      FROM {} WHERE connection_name = $1 ORDER BY left_behind DESC, updated_at)",
                                      state_table_);
  for (const SqlRow& row : session_.query(sql, {connection_})) {
    require_known_format(row[0], state_table_name);
    rows.push_back({.stream = {text(row[1]), text(row[2])},
                    .target = text(row[3]),
                    .kind = parse_state_kind(text(row[4])).value_or(StateKind::stream),
                    .state = json(row[5]),
                    .version = parse_integer(text(row[6])).value_or(0),
                    .run_id = text(row[7]),
                    .last_ab_id = text(row[8]),
                    .left_behind = row[9] == "1"});
  }
  return rows;
}

std::vector<StreamLayout> Ledger::read_layouts() {
  if (!has_layout_) return {};
  std::vector<StreamLayout> layouts;
  const std::string sql = fmt::format(R"(
      SELECT format_version, table_schema, target, connection_name, stream_name, stream_namespace,
             settings, definition
      FROM {} ORDER BY table_schema, target, ordinal)",
                                      layout_table_);
  for (const SqlRow& row : session_.query(sql, {})) {
    require_known_format(row[0], layout_table_name);
    const TableName target{text(row[1]), text(row[2])};
    if (layouts.empty() || layouts.back().target != target) {
      layouts.push_back({text(row[3]), {text(row[4]), text(row[5])}, target});
    }
    if (row[6]) layouts.back().settings = StreamSettings::from_json(json(row[6]));
    layouts.back().tables.push_back(TableLayout::from_json(json(row[7])));
  }
  return layouts;
}

void Ledger::advance_state(const StateRow& row) {
  const std::string sql = fmt::format(R"(
      INSERT INTO {} AS saved (connection_name, stream_namespace, stream_name, target, state_type,
                               state, version, run_id, last_ab_id, left_behind, updated_at,
                               format_version)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, {})
      ON CONFLICT (connection_name, target, stream_namespace, stream_name) DO UPDATE
      SET state_type = excluded.state_type, state = excluded.state, version = excluded.version,
          run_id = excluded.run_id, last_ab_id = excluded.last_ab_id,
          left_behind = excluded.left_behind, updated_at = excluded.updated_at
      WHERE saved.version = excluded.version - 1)",
                                      state_table_, ledger_format_version);
  const std::int64_t changed = session_.execute(
      sql,
      {connection_, row.stream.space, row.stream.name, row.target, std::string(to_string(row.kind)),
       stored(row.state), std::to_string(row.version + 1), row.run_id, row.last_ab_id,
       row.left_behind ? "1" : "0", to_string(from_epoch_millis(epoch_millis_now()))});
  if (changed != 1) {
    throw Error(ErrorKind::locked,
                "another run changed the state of connection '{}' while this one was loading, so "
                "this one wrote nothing more. Run it again",
                connection_);
  }
}

void Ledger::forget_state(const TableName& target, const StreamId& spared) {
  session_.execute(fmt::format(R"(
      UPDATE {} SET state = NULL
      WHERE connection_name = $1 AND target = $2
        AND NOT (stream_namespace = $3 AND stream_name = $4))",
                               state_table_),
                   {connection_, target.label(), spared.space, spared.name});
}

void Ledger::forget_shared_state() {
  session_.execute(
      fmt::format("UPDATE {} SET state = NULL WHERE connection_name = $1 AND target = ''",
                  state_table_),
      {connection_});
}

void Ledger::write_layout(const StreamLayout& layout) {
  session_.execute(
      fmt::format("DELETE FROM {} WHERE table_schema = $1 AND target = $2", layout_table_),
      {layout.target.schema, layout.target.name});
  const std::string insert = fmt::format(R"(
      INSERT INTO {} (table_schema, table_name, connection_name, stream_namespace, stream_name,
                      target, ordinal, definition, settings, format_version)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, {}))",
                                         layout_table_, ledger_format_version);
  for (std::size_t i = 0; i < layout.tables.size(); ++i) {
    const TableLayout& table = layout.tables[i];
    const Json settings = i == 0 && layout.settings ? layout.settings->to_json() : Json();
    session_.execute(insert, {table.name.schema, table.name.name, layout.connection,
                              layout.stream.space, layout.stream.name, layout.target.name,
                              std::to_string(i), table.to_json().dump(), stored(settings)});
  }
}

}  // namespace culvert
