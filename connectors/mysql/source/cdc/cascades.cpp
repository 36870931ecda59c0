#include "connectors/mysql/source/cdc/cascades.hpp"

#include <algorithm>

namespace culvert::mysql_source::cdc {
namespace {

std::vector<std::string> take_names(Tokens& tokens) {
  std::vector<std::string> names;
  for (Tokens list = tokens.take_enclosed(); !list.empty();)
    names.push_back(fold_case(list.take_item().take()));
  return names;
}

}  // namespace

bool Cascade::is_set_off_by(const binlog::RowChanges& changes, const binlog::TableMap& map) const {
  using Kind = binlog::RowChanges::Kind;
  if (!changes.checks_foreign_keys || changes.kind == Kind::insert) return false;
  if (is_versioned) return true;
  if (is_delete || changes.kind == Kind::remove) return is_delete && changes.kind == Kind::remove;
  const std::vector<binlog::WireColumn> logged = binlog::columns_of(map);
  if (changes.kind == Kind::patch || std::ranges::max(columns) >= logged.size()) return true;
  for (binlog::RowImages rows(changes, logged); rows.next();) {
    for (const std::size_t column : columns) {
      const binlog::Cell& cell = rows.new_row()[column];
      if (cell.kind != binlog::Cell::Kind::absent && cell != rows.old_row()[column]) return true;
    }
  }
  return false;
}

// From 9.6, MySQL can carry them out above InnoDB, and then logs them.
ForeignKeys::ForeignKeys(Connection& connection, const LogSettings& settings)
    : connection_(connection), log_has_cascades_(settings["innodb_native_foreign_keys"] == "OFF") {
  connection.execute("SET sql_quote_show_create = 1");
}

ForeignKeys::Definition ForeignKeys::parse_definition(const std::string& sql,
                                                      const std::string& database) {
  const std::vector<Token> words = tokenize(sql);
  Tokens tokens(words);
  tokens.skip_past({"table"});
  tokens.take_table("");
  Definition definition;
  for (Tokens items = tokens.take_enclosed(); !items.empty();) {
    Tokens item = items.take_item();
    if (item.rest()[0].kind == Token::Kind::quoted_name)
      definition.columns.push_back(fold_case(item.take()));
    if (!item.skip_past({"foreign", "key"})) continue;
    const auto action_on = [&](std::string_view change) {
      if (item.has({change, "cascade"})) return Key::Action::cascade;
      return item.has({change, "set"}) ? Key::Action::set : Key::Action::none;
    };
    Key& key = definition.keys.emplace_back(Key{take_names(item)});
    item.accept({"references"});
    key.parent = item.take_table(database);
    key.parent_columns = take_names(item);
    key.on_delete = action_on("delete");
    key.on_update = action_on("update");
  }
  definition.is_versioned = tokens.has({"system", "versioning"});
  return definition;
}

/// MariaDB's catalog shows a key's actions only to those who may write to the table.
const ForeignKeys::Definition& ForeignKeys::definition_of(const StreamId& table) {
  if (definitions_.contains(table)) return definitions_.at(table);
  try {
    const std::string sql = *connection_.query("SHOW CREATE TABLE " + sql_name(table))[0][1];
    return definitions_[table] = parse_definition(sql, table.space);
  } catch (const mysql::ServerError& error) {
    if (error.is_missing_table()) return definitions_[table];
    if (!error.is_denial()) throw;
    throw Error(
        ErrorKind::configuration,
        "foreign keys may carry changes of '{}' into it, and the user may not see that table. {}",
        table.label(), grant_advice(connection_, "SELECT", sql_name(table)));
  }
}

/// Such a change may itself come from a cascade.
void ForeignKeys::trace(const StreamId& parent, const std::vector<std::string>& columns) {
  if (!traced_.emplace(parent, columns).second) return;
  for (const Key& key : definition_of(parent).keys) {
    const bool is_updated = std::ranges::find_first_of(key.columns, columns) != key.columns.end();
    if (is_updated && key.on_update != Key::Action::none) trace(key.parent, key.parent_columns);
    if (columns.empty() ? key.on_delete == Key::Action::cascade
                        : is_updated && key.on_delete == Key::Action::set)
      trace(key.parent, {});
  }
}

std::vector<Cascade> ForeignKeys::cascades_into(const StreamId& table) {
  if (log_has_cascades_) return {};
  traced_.clear();
  for (const Key& key : definition_of(table).keys) {
    if (key.on_delete != Key::Action::none) trace(key.parent, {});
    if (key.on_update != Key::Action::none) trace(key.parent, key.parent_columns);
  }
  std::vector<Cascade> cascades;
  for (const auto& [parent, columns] : traced_) {
    Cascade& cascade = cascades.emplace_back(
        Cascade{parent, columns.empty(), {}, definition_of(parent).is_versioned});
    const std::vector<std::string>& all = definition_of(parent).columns;
    for (const std::string& column : columns)
      cascade.columns.push_back(
          static_cast<std::size_t>(std::ranges::find(all, column) - all.begin()));
  }
  return cascades;
}

}  // namespace culvert::mysql_source::cdc
