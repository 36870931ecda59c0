// Global transaction ids, which name a transaction on every server that has replayed it. Pure.

#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace culvert::mysql_source::binlog {

struct Gtid {
  std::string origin;  ///< MySQL's uuid of a server, or the number of MariaDB's domain.
  std::uint64_t number = 0;
  std::optional<std::uint32_t> server = {};  ///< Of MariaDB.
};

/// The transactions that have been read. MySQL lists them all, and MariaDB each domain's last.
class GtidSet {
 public:
  /// As either server prints it. Empty if it is not understood, as MySQL's tags are not.
  static std::optional<GtidSet> parse(std::string_view text);
  std::string text() const;
  /// As MySQL takes it in a request for its log.
  std::string encoded() const;

  bool empty() const { return ranges_.empty() && last_.empty(); }
  void add(const Gtid& gtid);
  std::vector<std::string> domains() const;

 private:
  /// From the first number of each range to its last.
  using Ranges = std::map<std::uint64_t, std::uint64_t>;

  std::map<std::string, Ranges> ranges_;
  std::map<std::string, Gtid> last_;
};

/// Sixteen bytes, with hyphens.
std::string spell_uuid(std::string_view bytes);
void append_little(std::string& out, std::uint64_t value, int size);

}  // namespace culvert::mysql_source::binlog
