#include "connectors/shared/extract/sketch.hpp"

#include <algorithm>

#include "protocol/error.hpp"
#include "support/digest.hpp"

namespace culvert::extract {
namespace {

/// An independent hash for each `seed`, by SplitMix64. Saved state depends on it.
std::uint64_t rehash(Fingerprint member, std::uint64_t seed) {
  std::uint64_t bits = member + (seed + 1) * 0x9E3779B97F4A7C15U;
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

std::uint32_t check_of(Fingerprint member) {
  constexpr std::uint64_t seed_of_no_band = 100;
  return static_cast<std::uint32_t>(rehash(member, seed_of_no_band));
}

std::string encode_words(const std::vector<std::uint64_t>& words) {
  std::string bytes;
  for (const std::uint64_t word : words) {
    for (int shift = 56; shift >= 0; shift -= 8) bytes += static_cast<char>(word >> shift);
  }
  return encode_base64(bytes);
}

std::vector<std::uint64_t> decode_words(std::string_view text) {
  const std::string bytes = decode_base64(text);
  std::vector<std::uint64_t> words(bytes.size() / 8);
  for (std::size_t i = 0; i < words.size() * 8; ++i) {
    words[i / 8] = words[i / 8] << 8 | static_cast<unsigned char>(bytes[i]);
  }
  return words;
}

}  // namespace

void Sketch::add(Fingerprint member, std::int32_t count) {
  const std::uint32_t check = check_of(member);
  for (std::size_t band = 0; band < bands; ++band) {
    Cell& cell = cells_[band * cells_per_band + rehash(member, band) % cells_per_band];
    cell.members += member * static_cast<std::uint64_t>(count);
    cell.checks += check * static_cast<std::uint32_t>(count);
    cell.count += static_cast<std::uint32_t>(count);
  }
}

std::optional<Difference> Sketch::minus(const Sketch& other) const {
  Sketch rest = *this;
  for (std::size_t i = 0; i < cells_.size(); ++i) {
    rest.cells_[i].members -= other.cells_[i].members;
    rest.cells_[i].checks -= other.cells_[i].checks;
    rest.cells_[i].count -= other.cells_[i].count;
  }
  // A cell with one member names it, and taking that member out leaves other cells with one.
  Difference difference;
  for (bool progress = true; progress;) {
    progress = false;
    for (const Cell& cell : rest.cells_) {
      const auto count = static_cast<std::int32_t>(cell.count);
      if (count != 1 && count != -1) continue;
      const Fingerprint member = cell.members * static_cast<std::uint64_t>(count);
      if (cell.checks != check_of(member) * cell.count) continue;
      if (!difference.emplace(member, count).second) return std::nullopt;
      rest.add(member, -count);
      progress = true;
    }
  }
  if (rest.cells_ != Sketch().cells_) return std::nullopt;
  return difference;
}

std::string Sketch::to_base64() const {
  std::vector<std::uint64_t> words;
  for (const Cell& cell : cells_) {
    words.push_back(cell.members);
    words.push_back(std::uint64_t{cell.checks} << 32 | cell.count);
  }
  return encode_words(words);
}

Sketch Sketch::from_base64(std::string_view text) {
  const std::vector<std::uint64_t> words = decode_words(text);
  Sketch sketch;
  if (words.size() != 2 * sketch.cells_.size()) {
    throw Error(ErrorKind::data, "a sketch has the wrong size");
  }
  for (std::size_t i = 0; i < sketch.cells_.size(); ++i) {
    sketch.cells_[i] = {words[2 * i], static_cast<std::uint32_t>(words[2 * i + 1] >> 32),
                        static_cast<std::uint32_t>(words[2 * i + 1])};
  }
  return sketch;
}

void FingerprintSet::add(Fingerprint member) {
  if (!sketch_ && list_.size() >= max_listed) {
    sketch_.emplace();
    for (const Fingerprint listed : list_) sketch_->add(listed);
    list_.clear();
  }
  if (sketch_) {
    sketch_->add(member);
  } else {
    list_.push_back(member);
  }
}

void FingerprintSet::clear() {
  list_.clear();
  sketch_.reset();
}

Json FingerprintSet::to_json() const {
  if (sketch_) return Json::object({{"sketch", sketch_->to_base64()}});
  std::vector<Fingerprint> sorted = list_;
  std::ranges::sort(sorted);
  return Json::object({{"list", encode_words(sorted)}});
}

FingerprintSet FingerprintSet::from_json(const Json& json) {
  FingerprintSet set;
  if (json.contains("sketch")) {
    set.sketch_ = Sketch::from_base64(json["sketch"].text());
  } else {
    set.list_ = decode_words(json["list"].text());
  }
  return set;
}

}  // namespace culvert::extract
