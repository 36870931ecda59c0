#pragma once

#include <functional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace culvert {

/// The names of the fields to which something happened, for a warning. Records can have any number
/// of fields, so it keeps only the first few.
class FieldTally {
 public:
  void add(std::string_view name) {
    if (names_.size() < max_names && !names_.contains(name)) names_.emplace(name);
  }
  void add(const FieldTally& more) {
    for (const std::string& name : more.names_) add(name);
  }
  bool empty() const { return names_.empty(); }
  std::vector<std::string> names() const { return {names_.begin(), names_.end()}; }

 private:
  static constexpr std::size_t max_names = 100;

  std::set<std::string, std::less<>> names_;
};

}  // namespace culvert
