#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace culvert {

/// Makes `_airbyte_ab_id`s: UUIDv7s that rise, in text order, with every record.
class RecordIds {
 public:
  /// Every id is greater than `floor`, if there is one, even on a machine whose clock is behind:
  /// the order of a key's versions rests on that.
  explicit RecordIds(std::string_view floor);

  /// Valid until the next call.
  std::string_view next();
  const std::string& last() const { return id_; }

 private:
  void read_clock();

  std::string id_;
  std::int64_t millis_ = 0;
  std::uint32_t count_ = 0;
};

}  // namespace culvert
