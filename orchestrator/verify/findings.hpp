#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace culvert::orchestrator {

enum class Severity {
  breach,  ///< Loses data, or fails a sync under some orchestrator.
  advice,
};

struct Finding {
  Severity severity = Severity::breach;
  std::string problem;
  std::string fix;
  std::int64_t line = 0;  ///< In the connector's output, from 1; 0 if no one line is at fault.
  std::string text;       ///< That line.
  std::int64_t count = 1;
};

/// What is wrong with one run of a connector. A repeated problem is listed once, with a count.
class Findings {
 public:
  /// Later findings are about this line, which must stay valid meanwhile.
  void point_at(std::int64_t line, std::string_view text);
  void point_at_nothing() { point_at(0, {}); }

  void breach(std::string problem, std::string fix);
  void advise(std::string problem, std::string fix);

  const std::vector<Finding>& all() const { return findings_; }
  bool has_breach() const;

 private:
  void add(Severity severity, std::string problem, std::string fix);

  std::vector<Finding> findings_;
  std::int64_t line_ = 0;
  std::string_view text_;
};

}  // namespace culvert::orchestrator
