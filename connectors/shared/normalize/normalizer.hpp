#pragma once

#include <optional>
#include <span>
#include <string>

#include "connectors/shared/normalize/row_encoder.hpp"
#include "protocol/envelope.hpp"

namespace culvert {

/// Turns one stream's records into rows of its raw, final and child tables: parse, cast, hash.
class Normalizer {
 public:
  /// `batches` has an entry for each of `tables`, null for those that take no rows from records.
  /// All arguments must outlive the normalizer.
  Normalizer(const std::vector<TableLayout>& tables, const LoadSettings& settings,
             const DatabaseTraits& database, std::span<RowBatch* const> batches,
             std::int64_t run_millis);

  /// Throws a data Error if a key or cursor does not fit.
  void add(const RecordView& record, std::string_view ab_id);

  /// Since the last call.
  Deviations take_deviations() { return std::exchange(context_.deviations, {}); }

 private:
  void add_raw(const RecordView& record);

  RowBatch* raw_ = nullptr;
  std::optional<RowEncoder> typed_;
  RecordContext context_;
  ValueLimits limits_;
  std::int64_t run_millis_;
  std::string run_time_;
  std::int64_t emitted_millis_;
  std::string emitted_time_;
};

}  // namespace culvert
