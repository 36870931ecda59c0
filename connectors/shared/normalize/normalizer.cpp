#include "connectors/shared/normalize/normalizer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace culvert {

bool takes_records(const TableLayout& table) {
  return table.in_use && table.role != TableRole::history && table.role != TableRole::deleted;
}

Normalizer::Normalizer(const std::vector<TableLayout>& tables, const LoadSettings& settings,
                       const DatabaseTraits& database, std::int64_t run_millis)
    : batches_(tables.size()),
      last_sizes_(tables.size()),
      database_(database),
      run_millis_(run_millis),
      emitted_millis_(run_millis) {
  context_.emitted_at = instant_cell(run_millis, database.values, run_time_);
  context_.normalized_at = context_.emitted_at;
  for (std::size_t i = 0; i < tables.size(); ++i) {
    if (!takes_records(tables[i])) continue;
    if (tables[i].role == TableRole::raw) raw_ = &batches_[i];
    if (tables[i].role == TableRole::final) {
      typed_.emplace(tables[i], tables, settings, database, batches_);
    }
  }
}

void Normalizer::add(const RecordView& record, std::string_view ab_id) {
  if (records_++ == 0) {
    for (std::size_t i = 0; i < batches_.size(); ++i) batches_[i].reserve(last_sizes_[i] * 9 / 8);
  }
  const std::int64_t millis = record.emitted_at_millis.value_or(run_millis_);
  if (std::exchange(emitted_millis_, millis) != millis) {
    context_.emitted_at = instant_cell(millis, database_.values, emitted_time_);
  }
  context_.ab_id = ab_id;
  context_.source_meta = record.meta;
  if (typed_) typed_->encode(record.fields, record.shape, context_);
  if (raw_ != nullptr) add_raw(record);
}

Normalizer::Rows Normalizer::take_rows() {
  if (typed_) typed_->finish();
  Rows rows{std::exchange(records_, 0), {}, std::exchange(context_.deviations, {})};
  for (std::size_t i = 0; i < batches_.size(); ++i) {
    constexpr std::size_t largest_usual = std::size_t{512} << 10;
    last_sizes_[i] = std::min(batches_[i].bytes(), largest_usual);
    rows.batches.push_back(std::exchange(batches_[i], {}));
  }
  return rows;
}

void Normalizer::add_raw(const RecordView& record) {
  raw_->add_text(context_.ab_id);
  if (record.data.irregular) {
    std::string repaired;
    append_repaired_json(repaired, record.data);
    raw_->add_text(repaired);
    // A typed row has noted and counted the change already.
    if (!typed_) ++context_.deviations.changed_values;
  } else if (database_.sorts_json_keys) {
    add_with_sorted_keys(record);
  } else {
    raw_->add_text(record.data.text);
  }
  raw_->add(context_.emitted_at);
  raw_->end_row();
}

/// We sort once for all records of a shape, where the database would sort each one.
void Normalizer::add_with_sorted_keys(const RecordView& record) {
  const std::vector<JsonMember>& fields = record.fields;
  if (std::exchange(sorted_shape_, record.shape) != record.shape) {
    // The last of two equal names counts, and an escape could hide that they are equal.
    const bool escaped = std::ranges::any_of(fields, &JsonSlice::escaped, &JsonMember::key);
    key_order_.resize(escaped ? 0 : fields.size());
    std::iota(key_order_.begin(), key_order_.end(), 0);
    std::ranges::sort(key_order_, {}, [&](std::size_t i) {
      return std::tuple(fields[i].key.text.size(), fields[i].key.text, i);
    });
  }
  if (key_order_.empty()) return raw_->add_text(record.data.text);

  const auto whole = [](const JsonMember& field) {
    return std::string_view(field.key.text.data(),
                            field.value.text.data() + field.value.text.size());
  };
  std::size_t size = 1;
  for (const JsonMember& field : fields) size += whole(field).size() + 1;
  char* out = raw_->add_text_of_size(size);
  *out = '{';
  for (const std::size_t i : key_order_) *(out = bytes::copy(out + 1, whole(fields[i]))) = ',';
  *out = '}';
}

}  // namespace culvert
