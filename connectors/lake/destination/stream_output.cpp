#include "connectors/lake/destination/stream_output.hpp"

#include "connectors/lake/destination/plan.hpp"
#include "connectors/lake/folder_fields.hpp"
#include "connectors/lake/parquet/parquet_writer.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::lake {
namespace {

constexpr std::size_t max_partitions = 10'000;

}  // namespace

StreamOutput::StreamOutput(const LoadPlan& plan, const Target& target, std::int64_t folder_version)
    : plan_(plan),
      target_(target),
      version_(folder_version + 1),
      format_(target.is_parquet ? make_parquet_format(plan, target)
                                : make_text_format(plan, target)),
      today_(spell_time(epoch_millis_now(), ValueType::date)),
      caster_(parquet_traits().values) {
  for (const std::string& key : partition_keys(plan, target)) {
    const Column* const column = plan.after.tables.at(0).column_named(key);
    keys_.emplace_back(key, column != nullptr ? std::optional(*column) : std::nullopt);
  }
}

Spool::Partition& StreamOutput::partition_for(const RecordView& record) {
  folders_.clear();
  caster_.start_row();
  for (const auto& [key, column] : keys_) {
    std::optional<std::string> text = column ? std::nullopt : std::optional(today_);
    if (const auto value = column ? find_value(record.fields, column->field) : std::nullopt) {
      const Cast cast = caster_.cast(*value, *column);
      // Bytes stay base64.
      if (!is_null(cast.stored))
        text = to_text(column->type.form == LogicalType::Form::bytes ? *cast.hashed : cast.stored,
                       column->type.kind);
    }
    append_folder(folders_, key, text);
  }
  return partition_at(folders_);
}

Spool::Partition& StreamOutput::partition_at(const std::string& folders) {
  if (const auto found = partitions_.find(folders); found != partitions_.end())
    return found->second;
  if (partitions_.size() == max_partitions) {
    throw Error(
        ErrorKind::data,
        "its rows fall into more than the limit of {} partitions. Choose a field with fewer "
        "values in `partition_by`",
        max_partitions);
  }
  return partitions_.try_emplace(folders, *format_, [this, folders] { return next_path(folders); })
      .first->second;
}

/// A folder's parts sort in the order in which they were written, and no name is ever used again.
std::string StreamOutput::next_path(const std::string& folders) {
  if (target_.is_one_file()) return target_.path;
  const std::scoped_lock lock(parts_lock_);
  const std::string name = fmt::format("{:05}-{}", parts_.size() + 1, random_hex(4));
  std::string& staged =
      parts_[fmt::format("{}part-{:08}-{}.{}", folders, version_, name, target_.extension())];
  return target_.path + (staged = staged_path(folder_name(plan_), version_, name));
}

std::vector<Spool::Partition*> StreamOutput::partitions(bool must_show) {
  // A file outside the partitions would confuse readers, once an append had put others in them.
  const bool may_be_empty = keys_.empty() || plan_.settings().mode == LoadMode::replace;
  if (partitions_.empty() && must_show && may_be_empty) partition_at("");
  std::vector<Spool::Partition*> all;
  for (auto& entry : partitions_) all.push_back(&entry.second);
  return all;
}

std::map<std::string, std::string> StreamOutput::take_parts() {
  partitions_.clear();
  ++version_;
  return std::exchange(parts_, {});
}

}  // namespace culvert::lake
