#include "connectors/shared/normalize/normalizer.hpp"

#include "protocol/temporal.hpp"

namespace culvert {

Normalizer::Normalizer(const std::vector<TableLayout>& tables, const LoadSettings& settings,
                       const DatabaseTraits& database, std::span<RowBatch* const> batches,
                       std::int64_t run_millis)
    : limits_(database.values), run_millis_(run_millis), emitted_millis_(run_millis) {
  context_.emitted_at = context_.normalized_at = instant_cell(run_millis, limits_, run_time_);
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (batches[i] == nullptr) continue;
    if (tables[i].role == TableRole::raw) raw_ = batches[i];
    if (tables[i].role == TableRole::final) {
      typed_.emplace(tables[i], tables, settings, database, batches);
    }
  }
}

void Normalizer::add(const RecordView& record, std::string_view ab_id) {
  const std::int64_t millis = record.emitted_at_millis.value_or(run_millis_);
  if (std::exchange(emitted_millis_, millis) != millis) {
    context_.emitted_at = instant_cell(millis, limits_, emitted_time_);
  }
  context_.ab_id = ab_id;
  context_.source_meta = record.meta;
  if (typed_) typed_->encode(record.fields, context_);
  if (raw_ != nullptr) add_raw(record);
}

void Normalizer::add_raw(const RecordView& record) {
  raw_->add_text(context_.ab_id);
  if (record.data.irregular) {
    std::string repaired;
    append_repaired_json(repaired, record.data);
    raw_->add_text(repaired);
    // A typed row has noted and counted the change already.
    if (!typed_) ++context_.deviations.changed_values;
  } else {
    raw_->add_text(record.data.text);
  }
  raw_->add(context_.emitted_at);
  raw_->end_row();
}

}  // namespace culvert
