#pragma once

#include <optional>
#include <string>
#include <vector>

#include "connectors/shared/normalize/row_encoder.hpp"
#include "protocol/envelope.hpp"

namespace culvert {

/// Whether a table's rows are made of records. The others are filled by SQL.
bool takes_records(const TableLayout& table);

/// Turns one stream's records into rows of its raw, final and child tables: parse, cast, hash.
class Normalizer {
 public:
  struct Rows {
    std::int64_t records = 0;
    std::vector<RowBatch> batches;  ///< One for each table.
    Deviations deviations;
  };

  /// All arguments must outlive the normalizer.
  Normalizer(const std::vector<TableLayout>& tables, const LoadSettings& settings,
             const DatabaseTraits& database, std::int64_t run_millis);
  Normalizer(const Normalizer&) = delete;

  /// All records must come from one scanner. Throws a data Error if a key or cursor does not fit,
  /// and is then of no more use.
  void add(const RecordView& record, std::string_view ab_id);
  bool has_rows() const { return records_ > 0; }
  /// Those since the last call.
  Rows take_rows();

 private:
  void add_raw(const RecordView& record);
  void add_with_sorted_keys(const RecordView& record);

  std::vector<RowBatch> batches_;
  std::vector<std::size_t> last_sizes_;  ///< Of the batches, which the next ones will be like.
  std::int64_t records_ = 0;
  RowBatch* raw_ = nullptr;
  std::optional<RowEncoder> typed_;
  RecordContext context_;
  const DatabaseTraits& database_;
  std::int64_t run_millis_;
  std::string run_time_;
  std::int64_t emitted_millis_;
  std::string emitted_time_;
  std::uint64_t sorted_shape_ = 0;
  std::vector<std::size_t>
      key_order_;  ///< For records of that shape. Empty if they stay as they are.
};

}  // namespace culvert
