#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connector/pipeline.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/run/run_report.hpp"
#include "orchestrator/verify/verification.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

constexpr std::size_t shown_line_bytes = 200;

std::string safe(std::string_view text) { return printable(secrets().mask(text)); }

std::string excerpt(const Finding& finding) {
  // A broken CONTROL message holds credentials that are not yet known as secrets.
  if (finding.text.find("connectorConfig") != std::string::npos) return "(a CONTROL message)";
  return abbreviated(safe(finding.text), shown_line_bytes);
}

const char* severity_name(const Finding& finding) {
  return finding.severity == Severity::breach ? "breach" : "advice";
}

std::string describe(const VerifiedStep& step) {
  std::string text = fmt::format("{:<6}  {}{}{}\n", step.findings.has_breach() ? "FAILED" : "ok",
                                 step.name, step.summary.empty() ? "" : ": ", step.summary);
  for (const Finding& finding : step.findings.all()) {
    text += fmt::format("        {}: {}{}\n", severity_name(finding), safe(finding.problem),
                        finding.count > 1 ? " (" + format_count(finding.count, "time") + ")" : "");
    if (finding.line > 0) {
      text += fmt::format("          line {}: {}\n", finding.line, excerpt(finding));
    }
    text += fmt::format("          fix: {}\n", finding.fix);
  }
  return text;
}

Json to_json(const VerifiedStep& step) {
  Json findings = Json::array();
  for (const Finding& finding : step.findings.all()) {
    findings.push_back(Json::object({{"severity", severity_name(finding)},
                                     {"problem", safe(finding.problem)},
                                     {"fix", finding.fix},
                                     {"line", finding.line > 0 ? Json(finding.line) : Json()},
                                     {"text", finding.line > 0 ? Json(excerpt(finding)) : Json()},
                                     {"count", finding.count}}));
  }
  return Json::object({{"name", step.name},
                       {"passed", !step.findings.has_breach()},
                       {"summary", step.summary},
                       {"findings", findings}});
}

int run(const Arguments& arguments) {
  Endpoint endpoint = named_connector(arguments);
  endpoint.config_file = arguments.find("--config").value_or("");
  Pipeline pipeline(connection_with(endpoint, "verify"));
  Connector& connector = endpoint.role == Role::source ? pipeline.source() : pipeline.destination();

  Json steps = Json::array();
  std::int64_t failures = 0;
  verify_connector(connector, [&](const VerifiedStep& step) {
    if (step.findings.has_breach()) ++failures;
    steps.push_back(to_json(step));
    if (!arguments.has("--json")) print(describe(step));
  });
  print_result(arguments,
               Json::object({{"status", failures == 0 ? "passed" : "failed"}, {"steps", steps}}),
               failures == 0 ? fmt::format("\nThe {} passed.\n", connector.label())
                             : fmt::format("\nThe {} failed {}.\n", connector.label(),
                                           format_count(failures, "step")));
  return failures == 0 ? exit_done : exit_failed;
}

}  // namespace

Command verify_command() {
  std::vector<Option> options = connector_options();
  options.push_back({"--config", "JSON_FILE", "Settings with which it can read or write"});
  return {"verify",
          "Check a connector against the protocol",
          options,
          {"culvert verify command:./source.py --config config.json",
           "culvert verify destination-sqlite --config config.json"},
          run};
}

}  // namespace culvert::orchestrator
