#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <unordered_map>

namespace culvert::file {

/// Finds two texts in a column that would be one number, as the codes 1.1 and 1.10 would.
class TwinFinder {
 public:
  /// Of all the columns that are searched at once. Beyond these, a number is only compared with
  /// those that are already held.
  static constexpr std::size_t max_numbers = 500'000;

  TwinFinder(char decimal, std::size_t room) : decimal_(decimal), room_(room) {}

  /// Whether an earlier text was the same number with another count of decimals.
  bool is_twin(std::string_view text);

 private:
  char decimal_;
  std::size_t room_;
  std::unordered_map<std::size_t, int> decimals_by_hash_;
  std::string json_;
};

}  // namespace culvert::file
