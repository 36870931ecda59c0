#include "orchestrator/transform/record_transform.hpp"

#include "protocol/catalog.hpp"
#include "protocol/temporal.hpp"

namespace culvert::orchestrator {

std::string_view RecordTransform::apply(std::string_view line, const RecordView& record) const {
  if (!steps_.range.accepts(record)) return {};
  if (steps_.rows.accepts(record)) return change_fields(line, record);

  static const FieldPath deleted_at{std::string(cdc_deleted_at)};
  const JsonSlice time = find_value(record.fields, deleted_at).value_or(JsonSlice());
  const bool is_delete = time.kind != JsonKind::null && time.text != R"("")";
  // A log's delete mostly has just the key, so nothing says that its row was refused.
  if (!steps_.deletes_refused && !(is_delete && steps_.rows.accepts(record, true))) return {};
  if (deleted_now_.empty())
    deleted_now_ = Json(to_string(from_epoch_millis(epoch_millis_now()))).dump();
  deleted_.line.clear();
  steps_.delete_fields.filter_record(
      line, record, deleted_.line,
      fmt::format(R"("{}":{})", cdc_deleted_at, is_delete ? time.text : deleted_now_));
  return change_fields(deleted_.line, deleted_.view());
}

std::string_view RecordTransform::change_fields(std::string_view line,
                                                const RecordView& record) const {
  const bool filters = !steps_.fields.changes_nothing();
  if (filters) {
    filtered_.line.clear();
    steps_.fields.filter_record(line, record, filtered_.line);
    line = filtered_.line;
  }
  if (steps_.shape.changes_nothing()) return line;
  reshaped_.clear();
  steps_.shape.reshape(line, filters ? filtered_.view() : record, reshaped_);
  return reshaped_;
}

}  // namespace culvert::orchestrator
