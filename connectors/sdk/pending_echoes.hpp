#pragma once

#include <map>
#include <optional>
#include <vector>

#include "connectors/sdk/emitter.hpp"

namespace culvert {

/// STATE messages that wait for the commit of the records before them.
class PendingEchoes {
 public:
  explicit PendingEchoes(std::size_t stream_count) : records_(stream_count) {}

  void count_record(std::size_t stream, std::int64_t count = 1) { records_[stream] += count; }
  /// `stream` is empty for a state that is not of one configured stream.
  void add(const Json& message, std::optional<std::size_t> stream, bool covers_all);
  /// Echoes, in order, the states that were added under `stream`.
  void release(std::optional<std::size_t> stream, Emitter& out);

 private:
  struct Entry {
    std::string message;
    std::int64_t records = 0;
  };

  std::vector<std::int64_t> records_;  ///< Since each stream's last state.
  std::map<std::optional<std::size_t>, std::vector<Entry>> entries_;
  std::size_t bytes_ = 0;
};

}  // namespace culvert
