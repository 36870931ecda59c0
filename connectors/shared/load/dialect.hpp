#pragma once

#include <string>
#include <vector>

#include "connectors/shared/normalize/database_traits.hpp"

namespace culvert {

/// What a database can do, where that changes the steps of a load.
struct SqlTraits {
  /// CREATE, ALTER and RENAME can be rolled back. Otherwise each commits at once, so none may run
  /// inside a Transaction.
  bool transactional_ddl = false;
  /// Keys are found through indexes. A column store scans faster, and cannot alter an indexed
  /// table.
  bool indexes = true;
  /// A history's index holds `_airbyte_ab_id` after the key, so that one version can be looked up.
  bool indexes_versions = false;
  /// A staging table can become one of the stream's tables by a change of name.
  bool adopts_staging = false;
  /// Staged rows can vanish with no error, so they are counted again before the commit.
  bool recounts_staging = true;
  /// The most characters in each of four texts that make one primary key; 0 for no limit.
  int key_text_length = 0;

  /// GROUP BY is slow or inexact for long rows, so it is given their Dialect::digest().
  bool groups_by_digest = false;

  enum class Writers {
    one,          ///< Whatever `jobs` says.
    two_apart,    ///< The same, and they never share a table: each load would leave a part of a
                  ///< block.
    two_for_raw,  ///< Without `jobs`, a second one helps with raw JSON, which costs the most.
    two,          ///< Without `jobs`, two share every table: the server is slow to parse its input.
  };
  /// How many connections fill staging tables at once.
  Writers writers = Writers::one;
};

/// All the SQL spelling that differs between databases. It runs nothing, and tests/golden pins what
/// it writes. The defaults are standard SQL.
///
/// Statements take their parameters as $1, $2, ..., and each Session hands those to its driver.
class Dialect {
 public:
  virtual ~Dialect() = default;

  const DatabaseTraits& traits() const { return traits_; }
  const SqlTraits& sql_traits() const { return sql_traits_; }

  // Names and types.

  /// The only way that a user's name enters SQL.
  virtual std::string quote(std::string_view name) const;
  /// Quoted and qualified.
  virtual std::string table(const TableName& name) const;
  virtual std::string staging_table(const TableName& name) const { return table(name); }
  /// Throws a configuration Error for a type that the database does not have.
  virtual std::string column_type(const Column& column) const = 0;
  /// The quoted names, each after `prefix`, with commas between.
  std::string column_list(const std::vector<Column>& columns, std::string_view prefix = "") const;
  /// `name type, ...`
  std::string column_definitions(const std::vector<Column>& columns) const;

  // Tables.

  /// Why a row with a value in each column may not fit, although the table can be made. Usually
  /// empty.
  virtual std::string width_problem(const std::vector<Column>& /*columns*/) const { return ""; }
  /// What follows the columns of a CREATE TABLE, with a space before it.
  virtual std::string table_options() const { return ""; }
  std::string create_table(const std::string& table, const std::vector<Column>& columns) const;
  virtual std::string create_index(const std::string& name, const TableName& table,
                                   const std::vector<Column>& columns, bool unique) const;

  // The work table, in which a merge lists the versions that change.

  virtual std::string work_table(const std::string& name) const = 0;
  /// Statements that give an empty table which only this session sees, and that do not end the
  /// transaction. It is searched by its columns `unique_key` and `ab_id`.
  virtual std::vector<std::string> prepare_work_table(const std::string& name,
                                                      const std::string& columns) const = 0;
  virtual std::string drop_work_table(const std::string& name) const {
    return "DROP TABLE IF EXISTS " + work_table(name);
  }
  /// The type of a work column that carries values of any type.
  virtual std::string any_type() const { return column_type({}); }
  /// Reads such a value back for `column`.
  virtual std::string from_any(const std::string& expression, const Column& column) const;

  // Expressions and statements.

  /// The parameter $`number`, which holds a value of `column` spelt as in a record.
  virtual std::string parameter(int number, const Column& column) const;
  /// The column for use in comparisons, which must order text by its bytes.
  virtual std::string comparable(const Column& column) const { return quote(column.name); }
  virtual std::string as_text(const std::string& expression) const;
  /// An `_airbyte_ab_id` as text without its dashes.
  virtual std::string digits_of_id(const std::string& expression) const;
  /// For ORDER BY. NULL is the lowest value.
  virtual std::string rising(const std::string& expression) const;
  virtual std::string falling(const std::string& expression) const;
  /// True unless both are equal, or both are NULL.
  virtual std::string differs(const std::string& left, const std::string& right) const;
  /// A DELETE up to its WHERE, whose subqueries should lead to the table's index.
  virtual std::string delete_from(const std::string& table) const { return "DELETE FROM " + table; }
  /// An UPDATE up to its WHERE, which may refer to `joined`. That may be empty.
  virtual std::string update(const std::string& table, const std::string& assignments,
                             const std::string& joined) const;
  /// True if `value` is NULL, or is not among what `values` selects. That is one column, named
  /// `_airbyte_value`, without NULLs. It must not take quadratic time.
  virtual std::string is_absent(const std::string& value, const std::string& values) const;

  // Comparing stored values, and reading them back.

  /// A value of `column` in a form that GROUP BY and digest() take, and tell from any other.
  virtual std::string groupable(const std::string& value, const Column& /*column*/) const {
    return value;
  }
  /// 32 hex digits that stand for some groupable values, which may be NULL.
  virtual std::string digest(const std::vector<std::string>& values) const = 0;
  /// A value of `column` as text, spelt as a record could spell it. Only JSON keeps its quotes.
  virtual std::string spelt(const std::string& value, const Column& column) const = 0;

 protected:
  Dialect(DatabaseTraits traits, SqlTraits sql_traits)
      : traits_(std::move(traits)), sql_traits_(sql_traits) {}

 private:
  DatabaseTraits traits_;
  SqlTraits sql_traits_;
};

}  // namespace culvert
