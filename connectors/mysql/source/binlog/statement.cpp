#include "connectors/mysql/source/binlog/statement.hpp"

#include <algorithm>

#include "protocol/text.hpp"

namespace culvert::mysql_source::binlog {
namespace {

using Kind = Statement::Kind;

bool accept_condition(Tokens& tokens) {
  return tokens.accept({"if", "exists"}) || tokens.accept({"if", "not", "exists"});
}

/// Within parentheses too.
bool has_anywhere(Tokens tokens, std::string_view keyword) {
  return std::ranges::any_of(tokens.rest(), [&](const Token& token) { return token.is(keyword); });
}

/// Whether a clause of ALTER TABLE that starts with this word leaves all values as they are.
bool is_harmless_option(const std::string& word) {
  constexpr std::string_view words =
      " algorithm lock comment auto_increment force row_format key_block_size max_rows "
      "min_rows avg_row_length pack_keys checksum stats_persistent stats_auto_recalc "
      "stats_sample_pages default character charset collate encryption encrypted compression "
      "page_compressed tablespace enable disable order partition remove coalesce analyze "
      "optimize rebuild check ";
  return words.find(" " + ascii_lower(word) + " ") != std::string_view::npos;
}

/// `definition` is all that follows the column's name.
void read_definition(Tokens definition, ColumnChange& change) {
  change.fills_rows = definition.has({"as"});
  if (change.kind == ColumnChange::Kind::add) {
    change.fills_rows = change.fills_rows || definition.has({"not", "null"}) ||
                        (definition.has({"default"}) && !definition.has({"default", "null"}));
  }
  if (definition.skip_past({"after"})) {
    change.after = definition.take();
  } else if (definition.has({"first"})) {
    change.after = "";
  }
}

class Parser {
 public:
  explicit Parser(const Query& query) : query_(query), all_(tokenize(query.text, query.quoting)) {}

  Statement parse() {
    Tokens tokens(all_);
    if (tokens.accept({"set", "statement"})) tokens.skip_past({"for"});
    if (read_control(tokens)) return statement_;
    if (tokens.accept({"truncate"})) {
      tokens.accept({"table"});
      (query_.uses_temporary_table ? statement_.replaced : statement_.tables)
          .push_back(take_table(tokens));
      statement_.kind = Kind::truncate;
    } else if (tokens.accept({"alter"})) {
      read_alter(tokens);
    } else if (tokens.accept_any({"drop", "rename"})) {
      read_replacement(tokens, true);
    } else if (tokens.accept({"create"})) {
      // Any other CREATE of a known table's name has come after a DROP or a RENAME.
      if (tokens.accept({"or", "replace"})) read_replacement(tokens, false);
      read_creation(tokens);
    } else if (!tokens.empty() &&
               !tokens.accept_any({"grant", "revoke", "set", "flush", "analyze", "optimize",
                                   "repair", "install", "uninstall", "savepoint", "release"})) {
      read_write(tokens);
    }
    return statement_;
  }

 private:
  StreamId take_table(Tokens& tokens) const { return tokens.take_table(query_.database); }

  bool read_control(Tokens& tokens) {
    Kind& kind = statement_.kind;
    if (tokens.accept({"begin"})) {
      kind = Kind::begin;
    } else if (tokens.accept({"commit"})) {
      kind = Kind::commit;
    } else if (tokens.accept({"rollback"})) {
      kind = tokens.has({"to"}) ? Kind::rollback_to_savepoint : Kind::rollback;
    } else if (tokens.accept({"xa"})) {
      kind = tokens.accept({"end"})        ? Kind::xa_end
             : tokens.accept({"commit"})   ? Kind::xa_commit
             : tokens.accept({"rollback"}) ? Kind::xa_rollback
                                           : Kind::xa_start;
      while (!tokens.empty()) statement_.xid += tokens.take();
    }
    return kind != Kind::other;
  }

  void read_replacement(Tokens tokens, bool has_list) {
    const bool is_database = tokens.accept_any({"database", "schema"});
    if (!is_database && !tokens.accept_any({"table", "tables"})) return;
    accept_condition(tokens);
    if (is_database) return statement_.replaced.push_back({"", tokens.take()});
    do {
      Tokens item = tokens.take_item();
      statement_.replaced.push_back(take_table(item));
      if (has_list && item.skip_past({"to"})) statement_.replaced.push_back(take_table(item));
    } while (has_list && !tokens.empty());
  }

  /// The query of a CREATE TABLE may call a function that writes.
  void read_creation(Tokens tokens) {
    tokens.accept({"temporary"});
    if (!tokens.accept({"table"}) || !has_anywhere(tokens, "select")) return;
    note_write(tokens);
    accept_condition(tokens);
    statement_.tables.push_back(take_table(tokens));
  }

  void note_write(Tokens tokens) {
    statement_.kind = Kind::write;
    for (const Token& token : tokens.rest()) {
      if (token.is_name()) statement_.words.insert(fold_case(token.text));
    }
  }

  void read_write(Tokens tokens) {
    note_write(tokens);
    if (tokens.accept_any({"insert", "replace"})) {
      while (tokens.accept_any({"low_priority", "delayed", "high_priority", "ignore", "into"}))
        continue;
      return statement_.tables.push_back(take_table(tokens));
    }
    while (!tokens.empty()) {
      if (tokens.rest()[0].is_name()) {
        statement_.tables.push_back(take_table(tokens));
      } else {
        tokens.take();
      }
    }
  }

  void read_alter(Tokens tokens) {
    tokens.accept({"online"});
    // It deletes the rows that a new unique key would refuse.
    if (tokens.accept({"ignore"})) statement_.obscure_clause = "IGNORE";
    if (!tokens.accept({"table"})) return;
    accept_condition(tokens);
    statement_.kind = Kind::alter;
    statement_.tables.push_back(take_table(tokens));
    if (tokens.accept({"wait"})) tokens.take();
    tokens.accept({"nowait"});
    while (!tokens.empty()) {
      Tokens clause = tokens.take_item();
      if (!read_clause(clause)) note_obscure(clause);
      // Their lists have commas, and nothing comes after them.
      if (clause.has({"partition"}) || clause.has({"order", "by"})) break;
    }
  }

  void note_obscure(Tokens clause) {
    // A partition can be exchanged with a table, or made of one.
    if (Tokens rest = clause; rest.skip_past({"table"}))
      statement_.replaced.push_back(take_table(rest));
    statement_.obscure_clause = clause.take();
    if (!clause.empty()) statement_.obscure_clause += " " + clause.take();
  }

  /// Returns false if it may have changed rows in a way that `statement_` does not say.
  bool read_clause(Tokens clause) {
    if (clause.accept({"add"})) return read_addition(clause);
    if (clause.accept({"drop"})) return read_drop(clause);
    if (clause.accept({"rename"})) return read_renaming(clause);
    const bool renames = clause.accept({"change"});
    if (renames || clause.accept({"modify"})) {
      clause.accept({"column"});
      read_column(clause, ColumnChange::Kind::redefine, renames);
      return true;
    }
    if (clause.accept({"alter"})) return read_default(clause);
    // Rows whose value is in no new list are deleted.
    if (clause.accept({"reorganize"})) return !has_anywhere(clause, "in");
    // Options need no commas between them.
    if (clause.skip_past({"engine"})) {
      clause.accept({"="});
      return ascii_lower(clause.take()) == "innodb";
    }
    return clause.empty() || is_harmless_option(clause.take());
  }

  /// A column that the same statement adds is filled with its new default.
  bool read_default(Tokens clause) {
    clause.accept({"column"});
    accept_condition(clause);
    const std::string name = fold_case(clause.take());
    for (ColumnChange& change : statement_.columns) {
      if (change.kind == ColumnChange::Kind::add && fold_case(change.name) == name)
        change.fills_rows = true;
    }
    return true;
  }

  bool read_addition(Tokens clause) {
    if (clause.has({"references"}) && (clause.has({"cascade"}) || clause.has({"set", "null"})))
      statement_.adds_cascade = true;
    if (clause.has({"primary", "key"}) || clause.has({"system", "versioning"})) return false;
    if (clause.accept_any({"index", "key", "unique", "fulltext", "spatial", "constraint", "foreign",
                           "check", "partition"}) ||
        clause.accept({"vector", "index"}))
      return true;
    clause.accept({"column"});
    Tokens rest = clause;
    const bool is_conditional = accept_condition(rest);
    Tokens list = rest.take_enclosed();
    if (list.empty()) read_column(clause, ColumnChange::Kind::add, false);
    const std::size_t first = statement_.columns.size();
    while (!list.empty()) {
      Tokens item = list.take_item();
      if (!item.take_enclosed().empty() || !read_addition(item)) return false;
    }
    for (ColumnChange& change : std::span(statement_.columns).subspan(first))
      change.is_conditional = is_conditional;
    return true;
  }

  bool read_drop(Tokens clause) {
    if (clause.accept_any({"foreign", "constraint"})) return statement_.drops_constraint = true;
    if (clause.accept_any({"index", "key", "check"})) return true;
    if (clause.accept_any({"primary", "partition"}) || clause.accept({"system", "versioning"}))
      return false;
    clause.accept({"column"});
    read_column(clause, ColumnChange::Kind::drop, false);
    return true;
  }

  bool read_renaming(Tokens clause) {
    if (clause.accept_any({"index", "key"})) return true;
    if (clause.accept({"column"})) {
      read_column(clause, ColumnChange::Kind::redefine, true);
      return true;
    }
    clause.accept_any({"to", "as"});
    statement_.replaced.push_back(statement_.tables[0]);
    statement_.replaced.push_back(take_table(clause));
    return true;
  }

  void read_column(Tokens clause, ColumnChange::Kind kind, bool renames) {
    ColumnChange change{kind};
    change.is_conditional = accept_condition(clause);
    change.new_name = change.name = clause.take();
    if (renames) {
      clause.accept({"to"});
      change.new_name = clause.take();
    }
    read_definition(clause, change);
    statement_.columns.push_back(std::move(change));
  }

  const Query& query_;
  std::vector<Token> all_;
  Statement statement_;
};

}  // namespace

Statement Statement::parse(const Query& query) { return Parser(query).parse(); }

}  // namespace culvert::mysql_source::binlog
