#include "connectors/shared/load/ledger.hpp"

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

int format_of(const Json& definition, const Json& settings) {
  const Json& derivation = settings["derivation"];
  if (definition.contains("existing") || settings.contains("soft_deletes") ||
      derivation.contains("moved") || derivation.contains("digests")) {
    return 3;
  }
  const auto is_logical = [](const Json& column) { return column.contains("logical"); };
  const bool is_newer = definition.contains("pending") ||
                        std::ranges::any_of(definition["columns"].items(), is_logical);
  return is_newer ? 2 : 1;
}

void require_known_format(const SqlValue& version, std::string_view table) {
  if (parse_integer(text(version)).value_or(0) <= ledger_format_version) return;
  throw Error(ErrorKind::configuration,
              "{} has rows in format {}, and this release reads up to format {}. Upgrade Culvert",
              table, text(version), ledger_format_version);
}

}  // namespace

Ledger::Ledger(Warehouse& warehouse, const RunOptions& run)
    : warehouse_(warehouse),
      connection_(run.connection),
      former_name_(run.connection),
      state_table_(
          warehouse.dialect().table({home_schema(warehouse), std::string(state_table_name)})),
      layout_table_(
          warehouse.dialect().table({home_schema(warehouse), std::string(layout_table_name)})),
      has_state_(has_table(state_table_name)),
      has_layout_(has_table(layout_table_name)) {
  if (!run.renamed_from.empty() && read_state().empty()) former_name_ = run.renamed_from;
}

void Ledger::complete_renaming() {
  if (former_name_ == connection_ || !has_state_ || !has_layout_) return;
  Transaction transaction(warehouse_);
  for (const std::string& table : {state_table_, layout_table_}) {
    warehouse_.execute(
        fmt::format("UPDATE {} SET connection_name = $1 WHERE connection_name = $2", table),
        {connection_, former_name_});
  }
  transaction.commit();
  former_name_ = connection_;
}

bool Ledger::has_table(std::string_view name) {
  const TableName table{home_schema(warehouse_), std::string(name)};
  const TableFacts facts = warehouse_.describe(table);
  if (facts.exists() && !facts.has("format_version")) {
    throw Error(ErrorKind::configuration,
                "table '{}' belongs to another tool, and Culvert needs that name. Load into "
                "another schema or database",
                table.label());
  }
  return facts.exists();
}

void Ledger::create(std::set<std::string> schemas) {
  schemas.insert(home_schema(warehouse_));
  const Dialect& dialect = warehouse_.dialect();
  const Column name{.type = {.length = dialect.sql_traits().key_text_length}};
  const auto create = [&](const std::string& table, std::string_view columns) {
    const std::string definitions =
        fmt::format(fmt::runtime(columns), fmt::arg("text", dialect.column_type({})),
                    fmt::arg("name", dialect.column_type(name)),
                    fmt::arg("instant", dialect.column_type(Column::own(Part::emitted_at))));
    warehouse_.execute(fmt::format("CREATE TABLE IF NOT EXISTS {} ({}){}", table, definitions,
                                   dialect.table_options()),
                       {});
  };
  run_ddl(warehouse_, [&] {
    warehouse_.create_schemas(schemas);
    if (!has_state_) {
      create(state_table_, R"(
          connection_name {name} NOT NULL, stream_namespace {name} NOT NULL,
          stream_name {name} NOT NULL, target {name} NOT NULL, state_type {text} NOT NULL,
          state {text}, version bigint NOT NULL, run_id {text} NOT NULL, last_ab_id {text} NOT NULL,
          left_behind integer NOT NULL, updated_at {instant} NOT NULL,
          format_version integer NOT NULL,
          PRIMARY KEY (connection_name, target, stream_namespace, stream_name))");
    }
    if (!has_layout_) {
      create(layout_table_, R"(
          table_schema {name} NOT NULL, table_name {name} NOT NULL, connection_name {text} NOT NULL,
          stream_namespace {text} NOT NULL, stream_name {text} NOT NULL, target {name} NOT NULL,
          ordinal integer NOT NULL, definition {text} NOT NULL, settings {text},
          format_version integer NOT NULL,
          PRIMARY KEY (table_schema, table_name), UNIQUE (table_schema, target, ordinal))");
    }
  });
  has_state_ = has_layout_ = true;
}

std::vector<StateRow> Ledger::read_state() {
  if (!has_state_) return {};
  std::vector<StateRow> rows;
  const std::string sql = fmt::format(R"(
      SELECT format_version, stream_name, stream_namespace, target, state_type, state, version,
             run_id, last_ab_id, left_behind
      FROM {} WHERE connection_name IN ($1, $2) ORDER BY left_behind DESC, updated_at)",
                                      state_table_);
  for (const SqlRow& row : warehouse_.query(sql, {connection_, former_name_})) {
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
  for (const SqlRow& row : warehouse_.query(sql, {})) {
    require_known_format(row[0], layout_table_name);
    const TableName target{text(row[1]), text(row[2])};
    if (layouts.empty() || layouts.back().target != target) {
      layouts.push_back({row[3] == former_name_ ? connection_ : text(row[3]),
                         {text(row[4]), text(row[5])},
                         target});
    }
    if (row[6]) layouts.back().settings = LoadSettings::from_json(json(row[6]));
    if (auto table = true_layout(json(row[7]))) layouts.back().tables.push_back(std::move(*table));
  }
  return layouts;
}

std::optional<TableLayout> Ledger::true_layout(const Json& definition) {
  TableLayout table = TableLayout::from_json(definition);
  const Json& pending = definition["pending"];
  if (pending.is_null()) return table;
  // The change is all or nothing. If it only adds columns, the new layout is right either way,
  // because the next migration adds those that are missing.
  TableFacts facts = warehouse_.describe(table.name);
  const auto has_old_type = [&](const Json::Member& column) {
    return facts.types[column.first] == column.second.text();
  };
  if (facts.exists() && std::ranges::none_of(pending["types"].members(), has_old_type))
    return table;
  if (pending["before"].is_null()) return std::nullopt;
  return TableLayout::from_json(pending["before"]);
}

Error stale_run_error(const std::string& connection) {
  return {ErrorKind::locked,
          "another run changed the state of connection '{}' while this one was loading, so "
          "this one wrote nothing more. Run it again",
          connection};
}

void Ledger::advance_state(const StateRow& row) {
  constexpr const char* this_row =
      "connection_name = $1 AND stream_namespace = $2 AND stream_name = $3 AND target = $4";
  SqlRow values{connection_, row.stream.space, row.stream.name, row.target};
  const bool is_first =
      row.version == 0 &&
      warehouse_.query(fmt::format("SELECT 1 FROM {} WHERE {}", state_table_, this_row), values)
          .empty();

  values.insert(values.end(), {std::string(to_string(row.kind)), stored(row.state), row.run_id,
                               row.last_ab_id, to_string(from_epoch_millis(epoch_millis_now()))});
  const char* const statement = is_first ? R"(
      INSERT INTO {0} (connection_name, stream_namespace, stream_name, target, state_type, state,
                       run_id, last_ab_id, updated_at, left_behind, version, format_version)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, {1}, {2}, 1, 1))"
                                         : R"(
      UPDATE {0} SET state_type = $5, state = $6, run_id = $7, last_ab_id = $8, updated_at = {1},
                     left_behind = {2}, version = version + 1
      WHERE {3} AND version = {4})";
  const std::string now = warehouse_.dialect().parameter(9, Column::own(Part::emitted_at));
  const std::int64_t changed =
      warehouse_.execute(fmt::format(fmt::runtime(statement), state_table_, now,
                                     row.left_behind ? 1 : 0, this_row, row.version),
                         values);
  if (changed != 1) throw stale_run_error(connection_);
}

void Ledger::fence(StateRow row, const std::string& run_id, const std::string& last_ab_id) {
  row.run_id = run_id;
  row.last_ab_id = std::max(row.last_ab_id, last_ab_id);
  advance_state(row);
}

void Ledger::delete_state() {
  if (!has_state_) return;
  warehouse_.execute(fmt::format("DELETE FROM {} WHERE connection_name = $1", state_table_),
                     {connection_});
}

void Ledger::forget_state(const TableName& target, const StreamId& spared) {
  warehouse_.execute(fmt::format(R"(
      UPDATE {} SET state = NULL
      WHERE connection_name = $1 AND target = $2
        AND NOT (stream_namespace = $3 AND stream_name = $4))",
                                 state_table_),
                     {connection_, target.label(), spared.space, spared.name});
}

void Ledger::forget_shared_state() {
  warehouse_.execute(
      fmt::format("UPDATE {} SET state = NULL WHERE connection_name = $1 AND target = ''",
                  state_table_),
      {connection_});
}

void Ledger::write_layout(const StreamLayout& layout,
                          const std::map<std::string, PendingChange>& pending) {
  warehouse_.execute(
      fmt::format("DELETE FROM {} WHERE table_schema = $1 AND target = $2", layout_table_),
      {layout.target.schema, layout.target.name});
  const std::string insert = fmt::format(R"(
      INSERT INTO {} (table_schema, table_name, connection_name, stream_namespace, stream_name,
                      target, ordinal, definition, settings, format_version)
      VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10))",
                                         layout_table_);
  for (std::size_t i = 0; i < layout.tables.size(); ++i) {
    const TableLayout& table = layout.tables[i];
    const Json settings = i == 0 && layout.settings ? layout.settings->to_json() : Json();
    Json definition = table.to_json();
    if (const auto found = pending.find(table.name.name); found != pending.end()) {
      const auto& [before, old_types] = found->second;
      definition.set("pending", Json::object({{"before", before ? before->to_json() : Json()},
                                              {"types", old_types}}));
    }
    warehouse_.execute(
        insert, {layout.target.schema, table.name.name, layout.connection, layout.stream.space,
                 layout.stream.name, layout.target.name, std::to_string(i), definition.dump(),
                 stored(settings), std::to_string(format_of(definition, settings))});
  }
}

std::vector<StreamLayout> without_dropped_tables(std::vector<StreamLayout> layouts,
                                                 Warehouse& warehouse) {
  std::map<std::string, std::set<std::string>> present;
  for (StreamLayout& layout : layouts) {
    const auto [names, is_new] = present.try_emplace(layout.target.schema);
    if (is_new) {
      for (std::string& name : warehouse.relation_names(layout.target.schema))
        names->second.insert(std::move(name));
    }
    std::erase_if(layout.tables, [&known = names->second](const TableLayout& table) {
      return !table.is_users && !known.contains(table.name.name);
    });
  }
  return layouts;
}

}  // namespace culvert
