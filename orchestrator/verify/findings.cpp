#include "orchestrator/verify/findings.hpp"

#include <algorithm>

namespace culvert::orchestrator {
namespace {

/// Records with ever new field names would otherwise fill the memory and the screen.
constexpr int max_findings_of_a_severity = 50;
/// Far more than a report shows, so that a secret is still whole when it is masked.
constexpr std::size_t max_kept_bytes = std::size_t{64} << 10;

}  // namespace

void Findings::point_at(std::int64_t line, std::string_view text) {
  line_ = line;
  text_ = text;
}

void Findings::breach(std::string problem, std::string fix) {
  add(Severity::breach, std::move(problem), std::move(fix));
}

void Findings::advise(std::string problem, std::string fix) {
  add(Severity::advice, std::move(problem), std::move(fix));
}

bool Findings::has_breach() const {
  return std::ranges::count(findings_, Severity::breach, &Finding::severity) > 0;
}

void Findings::add(Severity severity, std::string problem, std::string fix) {
  const auto same = std::ranges::find(findings_, problem, &Finding::problem);
  if (same != findings_.end()) {
    ++same->count;
  } else if (std::ranges::count(findings_, severity, &Finding::severity) <
             max_findings_of_a_severity) {
    findings_.push_back({severity, std::move(problem), std::move(fix), line_,
                         std::string(text_.substr(0, max_kept_bytes))});
  }
}

}  // namespace culvert::orchestrator
