#pragma once

#include <cstdint>
#include <string>

#include "connectors/file/text/text_reader.hpp"

namespace culvert::file {

/// How often something was seen in a file, and where first.
struct Tally {
  std::int64_t count = 0;
  std::uint64_t first_offset = 0;

  void add(std::uint64_t offset) { merge({1, offset}); }

  void merge(const Tally& later) {
    if (count == 0) first_offset = later.first_offset;
    count += later.count;
  }

  /// "orders.csv, line 3 and 2 more"
  std::string places(const TextReader& text) const {
    return text.place(first_offset) + (count > 1 ? fmt::format(" and {} more", count - 1) : "");
  }
};

}  // namespace culvert::file
