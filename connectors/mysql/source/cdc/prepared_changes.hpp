#pragma once

#include <deque>

#include "connectors/mysql/source/cdc/followers.hpp"

namespace culvert::mysql_source::cdc {

/// What an XA transaction has changed. The log has that from when it is prepared, and only a later
/// group says whether it commits. A small one is kept here until then; any other is read again.
class PreparedChanges {
 public:
  void add(const binlog::TableMap& map) { keep(map, map.types.size()); }
  void add(const binlog::Statement& statement) { keep(statement, sizeof statement); }
  void add(binlog::RowChanges changes) {
    if (is_whole()) changes.images = images_.emplace_back(changes.images);
    keep(changes, changes.images.size());
  }

  bool is_whole() const { return bytes_ <= max_bytes; }
  void apply(Followers& followers, extract::Position& position) const {
    for (const auto& event : events_)
      std::visit([&](const auto& content) { followers.apply(content, position); }, event);
  }

 private:
  static constexpr std::size_t max_bytes = std::size_t{256} << 10;

  void keep(const auto& content, std::size_t bytes) {
    bytes_ += bytes + sizeof content;
    if (is_whole()) return static_cast<void>(events_.emplace_back(content));
    events_.clear();
    images_.clear();
  }

  std::vector<std::variant<binlog::TableMap, binlog::RowChanges, binlog::Statement>> events_;
  std::deque<std::string> images_;  ///< The events point at these.
  std::size_t bytes_ = 0;
};

}  // namespace culvert::mysql_source::cdc
