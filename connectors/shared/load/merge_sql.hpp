#pragma once

#include <map>
#include <string>

#include "connectors/shared/load/load_plan.hpp"

namespace culvert {

/// SQL that is 1 for a delete among the rows of a final table or its staging, and otherwise 0.
std::string is_delete(const Dialect& dialect, const TableLayout& table);

/// The statements that merge staged records into a keyed stream's tables. Pure.
///
/// A `find_` statement fills one work table with a row per version that changes; the others apply
/// it. Stored rows are only ever reached through their key, so the cost follows the change.
class MergeSql {
 public:
  /// `staging` is the qualified staging table of the final table; empty if no records came.
  MergeSql(const Dialect& dialect, const LoadPlan& plan, const std::string& staging);

  /// Gives an empty work table. One shape serves all streams, so it takes the server's locks once.
  std::vector<std::string> prepare_work() const;
  const std::string& work_table() const { return terms_.at("work"); }
  /// Where the version of the staged record `s` starts.
  const std::string& staged_start() const { return terms_.at("staged_start"); }

  /// Each key's staged record that is later than, and differs from, the stored row or deletion.
  std::string find_latest() const;
  /// The staged records that are new versions, and the stored versions just before them.
  std::string find_versions() const;
  /// Staged records that repeat an active version which the final table lacks.
  std::string find_unlisted() const;
  /// The current keys that are not staged.
  std::string find_absent() const;
  /// The current keys before the position $1, $2, ...
  std::string find_older() const;
  /// Selects a row if any stored version is after the position $1, $2, ...
  std::string select_later() const;
  /// Selects a row if any staged record is a deletion or, `with_cutoff`, is before the position $1,
  /// $2, ... Empty if none can be.
  std::string select_gone(bool with_cutoff) const;
  std::string select_repeated_key() const;

  std::string end_preceding_versions() const;
  std::string insert_versions() const;
  /// Makes each staged record its key's only version, in the qualified table `history`.
  std::string insert_first_versions(const std::string& history) const;
  /// Ends the active versions of the work table's keys at $1.
  std::string close_versions() const;

  /// Counts the final rows that get a successor.
  std::string count_updated() const;
  /// Deletes from any table but the history the rows of keys that change.
  std::string delete_outgoing(const TableLayout& table) const;
  /// Inserts the rows of the records that become current, or for the `deleted` table, that delete.
  std::string insert_incoming(const TableLayout& table, const std::string& staging) const;

  /// Of the staged keys: ends the active versions that have no position, because they are from
  /// before the stream followed a log. The parameter is their end.
  std::string close_unplaced_versions() const;

  // Soft deletes. A marked row takes the position of its delete.

  /// Of keys whose last staged record is a delete, the record before it.
  std::string find_last_values() const;
  /// The staged deletes that come after their key's row.
  std::string find_marks() const;
  std::string count_unmarked() const;
  std::string mark_deleted() const;
  /// For keys that are gone without a delete. The parameter is the time.
  std::string mark_closed() const;

  // Staged records that are to be dropped before the commit.

  /// The deletes of keys that have no row, staged or current.
  std::string find_idle_deletes(bool has_current) const;
  /// All but the last of each key, and those before the cutoff, which is the parameters.
  std::string find_superseded(bool with_cutoff) const;
  std::string delete_found(const std::string& staging) const;

 private:
  std::string find_latest_of(const std::string& staged_where, bool with_deletions) const;
  /// A subquery in which each key's last record has the `place` 1.
  std::string ranked_staging() const;
  using Terms = std::map<std::string, std::string>;

  /// Replaces each {term}.
  std::string fill(std::string_view sql, const Terms& more = {}) const;
  /// The condition that a row's position is "<" or ">" that of the parameters.
  std::string compare_position(std::string_view relation) const;
  /// An INSERT of the staged records `s` as versions, up to the end of its FROM.
  std::string add_versions(const std::string& history, const std::string& end,
                           const std::string& active) const;
  /// An UPDATE of the history `h`, up to its WHERE.
  std::string end_versions(const std::string& end, const std::string& joined) const;

  const Dialect& dialect_;
  const LoadPlan& plan_;
  Terms terms_;
};

}  // namespace culvert
