#pragma once

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include "connectors/file/text/file_name.hpp"
#include "protocol/text.hpp"

namespace culvert::file {

/// The names of one file's fields, to tell whether another holds the same table.
struct Heading {
  std::string label;
  std::vector<std::string> fields;

  /// "orders-" for "orders-0415.csv".
  std::string series() const {
    std::string stem = FileName(label).stem;
    std::erase_if(stem, is_digit);
    return stem;
  }

  /// Fields come and go within a series of files, and JSON leaves out those that have no value.
  bool is_unlike(const Heading& other, bool json) const {
    std::set<std::string> own;
    for (const std::string& field : fields) own.insert(fold_case(field));
    const auto shared = std::ranges::count_if(
        other.fields, [&](const std::string& field) { return own.contains(fold_case(field)); });
    const auto fewest = std::min(std::ssize(fields), std::ssize(other.fields));
    if (shared >= fewest) return false;
    return series() == other.series() ? shared * 2 < fewest : !json || shared * 2 <= fewest;
  }
};

}  // namespace culvert::file
