#include "connectors/mysql/source/binlog/gtids.hpp"

#include <charconv>

#include <fmt/format.h>

#include "protocol/text.hpp"
#include "protocol/uuid.hpp"

namespace culvert::mysql_source::binlog {
namespace {

constexpr std::size_t uuid_characters = 36;

/// Empty unless `text` is nothing but numbers with hyphens between them.
std::vector<std::uint64_t> numbers_in(std::string_view text) {
  std::vector<std::uint64_t> numbers;
  for (const std::string& part : split(text, '-')) {
    const char* const end = part.data() + part.size();
    const auto result = std::from_chars(part.data(), end, numbers.emplace_back());
    if (result.ec != std::errc() || result.ptr != end) return {};
  }
  return numbers;
}

}  // namespace

std::optional<GtidSet> GtidSet::parse(std::string_view text) {
  GtidSet set;
  if (trim(text).empty()) return set;
  for (const std::string& item : split(text, ',')) {
    const std::vector<std::string> parts = split(trim(item), ':');
    if (parts.size() == 1) {
      const std::vector<std::uint64_t> id = numbers_in(parts[0]);
      if (id.size() != 3) return std::nullopt;
      set.add({std::to_string(id[0]), id[2], static_cast<std::uint32_t>(id[1])});
    }
    for (std::size_t i = 1; i < parts.size(); ++i) {
      const std::vector<std::uint64_t> range = numbers_in(parts[i]);
      if (range.empty() || parts[0].size() != uuid_characters) return std::nullopt;
      set.ranges_[ascii_lower(parts[0])][range.front()] = range.back();
    }
  }
  return set;
}

std::string GtidSet::text() const {
  std::vector<std::string> items;
  for (const auto& [domain, last] : last_)
    items.push_back(fmt::format("{}-{}-{}", domain, last.server.value_or(0), last.number));
  for (const auto& [uuid, ranges] : ranges_) {
    std::string& item = items.emplace_back(uuid);
    for (const auto& [first, last] : ranges) item += fmt::format(":{}-{}", first, last);
  }
  return join(items, ",");
}

std::string GtidSet::encoded() const {
  std::string bytes;
  append_little(bytes, ranges_.size(), 8);
  for (const auto& [uuid, ranges] : ranges_) {
    bytes += uuid_bytes(uuid);
    append_little(bytes, ranges.size(), 8);
    for (const auto& [first, last] : ranges) {
      append_little(bytes, first, 8);
      append_little(bytes, last + 1, 8);
    }
  }
  return bytes;
}

void GtidSet::add(const Gtid& gtid) {
  if (gtid.server) {
    last_[gtid.origin] = gtid;
    return;
  }
  Ranges& ranges = ranges_[gtid.origin];
  const auto later = ranges.upper_bound(gtid.number);
  const bool extends = later != ranges.begin() && std::prev(later)->second + 1 >= gtid.number;
  std::uint64_t& last = extends ? std::prev(later)->second : ranges[gtid.number];
  last = std::max(last, gtid.number);
  if (later == ranges.end() || later->first != last + 1) return;
  last = later->second;
  ranges.erase(later);
}

std::vector<std::string> GtidSet::domains() const {
  std::vector<std::string> domains;
  for (const auto& entry : last_) domains.push_back(entry.first);
  return domains;
}

std::string spell_uuid(std::string_view bytes) {
  std::string text;
  append_uuid(text, bytes);
  return text;
}

void append_little(std::string& out, std::uint64_t value, int size) {
  for (int i = 0; i < size; ++i) out += static_cast<char>(value >> (8 * i));
}

}  // namespace culvert::mysql_source::binlog
