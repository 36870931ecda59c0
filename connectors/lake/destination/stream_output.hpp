#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "connectors/lake/destination/spool.hpp"
#include "connectors/shared/normalize/cast.hpp"

namespace culvert::lake {

/// One stream on its way into staged parts, or into the target's one file.
class StreamOutput {
 public:
  /// `folder_version` is the stored one. The others must outlive it.
  StreamOutput(const LoadPlan& plan, const Target& target, std::int64_t folder_version);

  /// Throws a data Error if the record can have no partition.
  Spool::Partition& partition_for(const RecordView& record);
  std::int64_t report_changes(Emitter& out) { return format_->report_changes(out); }

  /// Those for the spool to finish. `must_show` gives a stream without rows an empty file.
  std::vector<Spool::Partition*> partitions(bool must_show);
  /// After that: their parts by their paths in the folder, with where each is staged in the lake.
  /// The rows that follow are for the next commit.
  std::map<std::string, std::string> take_parts();

 private:
  Spool::Partition& partition_at(const std::string& folders);
  std::string next_path(const std::string& folders);

  const LoadPlan& plan_;
  const Target& target_;
  std::int64_t version_;  ///< That the next commit gives the folder.
  std::unique_ptr<RowFormat> format_;
  std::vector<std::pair<std::string, std::optional<Column>>> keys_;  ///< No column: the run's date.
  std::string today_;
  Caster caster_;
  std::string folders_;
  std::map<std::string, Spool::Partition> partitions_;
  std::mutex parts_lock_;
  std::map<std::string, std::string> parts_;
};

}  // namespace culvert::lake
