#include "connectors/file/source/twin_finder.hpp"

#include "connectors/file/text/csv_splitter.hpp"
#include "connectors/file/text/numbers.hpp"

namespace culvert::file {

bool TwinFinder::is_twin(std::string_view text) {
  const int decimals = read_number(unpadded(text), decimal_, json_) ? decimals_of(json_) : -1;
  if (decimals < 0) return false;
  if (decimals > 0) json_.resize(json_.find_last_not_of('0') + 1);
  if (json_.ends_with('.')) json_.pop_back();
  const std::size_t hash = std::hash<std::string>()(json_);
  if (const auto found = decimals_by_hash_.find(hash); found != decimals_by_hash_.end()) {
    return found->second != decimals;
  }
  if (decimals_by_hash_.size() < room_) decimals_by_hash_[hash] = decimals;
  return false;
}

}  // namespace culvert::file
