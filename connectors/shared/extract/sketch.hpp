#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "protocol/json.hpp"

namespace culvert::extract {

/// The hash of a record's text.
using Fingerprint = std::uint64_t;
/// How many more times one set holds each fingerprint than another.
using Difference = std::unordered_map<Fingerprint, std::int64_t>;

/// A set of any size in 12 KB. It cannot list its members, but it can list how it differs from
/// another, up to about 500 members: an invertible Bloom lookup table.
class Sketch {
 public:
  void add(Fingerprint member, std::int32_t count = 1);
  /// Empty if the two differ too much.
  std::optional<Difference> minus(const Sketch& other) const;

  std::string to_base64() const;
  static Sketch from_base64(std::string_view text);

 private:
  /// Sums over the cell's members. All three wrap around.
  struct Cell {
    std::uint64_t members = 0;
    std::uint32_t checks = 0;
    std::uint32_t count = 0;

    bool operator==(const Cell&) const = default;
  };

  /// A member is counted in one cell of each band.
  static constexpr std::size_t bands = 4;
  static constexpr std::size_t cells_per_band = 192;

  std::vector<Cell> cells_ = std::vector<Cell>(bands * cells_per_band);
};

/// Fingerprints, repeats included: a list while that is smaller than a Sketch, then a Sketch.
class FingerprintSet {
 public:
  void add(Fingerprint member);
  void clear();

  /// Null while list() holds every member.
  const Sketch* sketch() const { return sketch_ ? &*sketch_ : nullptr; }
  const std::vector<Fingerprint>& list() const { return list_; }

  Json to_json() const;
  static FingerprintSet from_json(const Json& json);

 private:
  static constexpr std::size_t max_listed = 1536;

  std::vector<Fingerprint> list_;
  std::optional<Sketch> sketch_;
};

}  // namespace culvert::extract
