#pragma once

// Ties are the rows that share the saved cursor value. More can appear after a read, so the next
// read fetches them all again and must tell the new from those already sent.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/shared/extract/database.hpp"
#include "connectors/shared/extract/sketch.hpp"

namespace culvert::extract {

/// What a read remembers of the rows at one cursor value.
struct Ties {
  Json columns;  ///< The name and type of each column that the fingerprints cover.
  std::optional<Horizon> horizon;
  FingerprintSet rows;
  FingerprintSet recent;  ///< Those of `rows` that arrived at or after the horizon.

  static Ties none(const Table& table, std::optional<Horizon> horizon);
  /// Empty for a column that is not covered.
  std::string sql_type_of(const std::string& column) const;
  void add(std::string_view record, std::int64_t arrival);
  void clear();

  Json to_json() const;
  static Ties from_json(const Json& json);
};

/// Puts off adding rows to Ties. Most are forgotten at the next cursor value, and then need no
/// fingerprint.
class PendingTies {
 public:
  explicit PendingTies(Ties& ties) : ties_(ties) {}

  void add(std::string_view record, std::int64_t arrival);
  /// Clears the Ties too.
  void clear();
  /// Brings the Ties up to date.
  void settle();

 private:
  struct Row {
    std::size_t size;
    std::int64_t arrival;
  };

  Ties& ties_;
  std::string records_;
  std::vector<Row> rows_;
};

/// Picks the rows at the saved cursor value that an earlier read did not send.
class TieFilter {
 public:
  enum class Accuracy {
    exact,
    columns_changed,  ///< The saved fingerprints no longer apply, so only the horizon decides.
    unknown,          ///< Too much has changed to tell.
  };

  using Visitor = std::function<void(std::string_view record, std::int64_t arrival)>;

  /// `current` gives the present columns and horizon. `survey` must show its argument every row at
  /// the saved value; it is called at most once.
  TieFilter(const Ties& saved, const Ties& current,
            const std::function<void(const Visitor&)>& survey);

  Accuracy accuracy() const { return accuracy_; }
  /// Once for each row.
  bool is_new(std::string_view record, std::int64_t arrival);

 private:
  void compare_across_change(const Ties& saved, const Ties& current,
                             const std::function<void(const Visitor&)>& survey);
  void compare_sketches(const Ties& saved, const Ties& current,
                        const std::function<void(const Visitor&)>& survey);
  Fingerprint fingerprint(std::string_view record);

  Accuracy accuracy_ = Accuracy::exact;
  /// Rows that arrived before this count as sent, and the others as new, but for `exceptions_`:
  /// positive for an early row that is new, negative for a late row that was sent.
  std::int64_t boundary_;
  Difference exceptions_;
  std::vector<std::string> added_columns_;
  std::string scratch_;
};

}  // namespace culvert::extract
