#pragma once

#include <map>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "orchestrator/connection/connection.hpp"
#include "protocol/warning.hpp"

namespace culvert::orchestrator {

/// Every warning of one command comes here, whether Culvert or a connector gives it. Those that
/// count are logged once, and kept for the result.
class WarningLog {
 public:
  /// `connection` must outlive it.
  explicit WarningLog(const Connection& connection) : connection_(connection) {}

  /// From now on, only streams that match one of these patterns of --stream count.
  void narrow_to(std::vector<std::string> patterns) { patterns_ = std::move(patterns); }

  /// False for a warning that is accepted, or is about a stream that is not selected.
  bool counts(const Warning& warning) const;
  /// Drops a warning that does not count, or is a repeat. `origin` names the connector that gave
  /// it.
  void add(const Warning& warning, std::string_view origin = "");
  void add(WarningCode code, std::string message) { add({code, {}, std::move(message)}); }

  /// Forgets the warnings so far. Those that the next run repeats count, but are not logged again.
  void start_next_run();

  /// Throws strict_error() if the connection is strict and a warning has counted.
  void require_none() const;
  /// Whether the source has said that its read of `stream` may lack rows.
  bool is_partial(const StreamId& stream) const { return partial_.contains(stream); }

  /// An array of {"code", "stream", "message"}, with secrets masked.
  const Json& to_json() const { return kept_; }

 private:
  const Connection& connection_;
  std::vector<std::string> patterns_;
  std::map<WarningCode, std::set<std::string>> messages_;
  std::map<WarningCode, std::set<std::string>> last_run_;
  std::set<StreamId> partial_;
  Json kept_ = Json::array();
};

}  // namespace culvert::orchestrator
