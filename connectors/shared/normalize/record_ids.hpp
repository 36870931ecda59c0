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

  /// Sets the next `count` ids aside, with the present time, for a thread to hand out.
  RecordIds take(std::size_t count);
  /// Valid until the next call.
  std::string_view next();
  /// No id so far is greater.
  const std::string& last() const { return id_; }

 private:
  void spell();

  std::int64_t millis_ = 0;
  std::string middle_;
  std::uint64_t counter_ = 0;
  std::string id_;
};

}  // namespace culvert
