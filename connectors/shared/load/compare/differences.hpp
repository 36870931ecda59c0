#pragma once

#include <string>
#include <vector>

#include "connectors/shared/load/compare/table_pairs.hpp"

namespace culvert {

/// Finds, in SQL, where a stream's tables differ from what was read. It relies on no stored hash:
/// both sides are grouped by their values, and a group with more rows on one side is a difference.
class Differences {
 public:
  /// Inside a transaction. What it has found lasts until the next one is made.
  Differences(Warehouse& warehouse, const TablePairs& pairs);

  Comparison summary(const StreamId& stream) const;
  /// Selects each TablePairs::identity() whose `missing`, `extra` and `different` meet the
  /// condition.
  std::string select_identities(
      std::string_view condition = "missing + extra + different > 0") const;

 private:
  void find_in_root(const ComparedRows& stored, bool is_part);
  void find_in_children();
  void note_changes();
  void judge();
  /// Selects `columns`, then the rows' `side` and `spare`. Empty if there are no rows.
  static std::string select(const ComparedRows& rows, int sign,
                            const std::vector<std::string>& columns);
  std::vector<std::string> labels_of(const std::vector<std::string>& values) const;
  Json samples(std::string_view kind) const;

  Warehouse& warehouse_;
  const Dialect& dialect_;
  const TablePairs& pairs_;
  std::vector<std::size_t> shown_;   ///< The values that name a row to the user.
  std::vector<std::string> labels_;  ///< The work tables' columns for those.
  std::string findings_;             ///< A row for each uneven group, and for each change.
  std::string verdicts_;             ///< A row for each identity among them.
};

}  // namespace culvert
