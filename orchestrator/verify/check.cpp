#include "orchestrator/verify/check.hpp"

#include <algorithm>
#include <array>

#include "protocol/messages.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

void Check::take(std::string_view line) {
  if (trim(line).empty()) return;
  try {
    const MessageType type = scanner_.scan(line);
    if (type == MessageType::record) {
      on_record(scanner_.record());
    } else if (type == MessageType::text) {
      findings_.advise("a line on standard output is not a JSON object",
                       "print each message on one line, and log to standard error or with LOG");
    } else if (type == MessageType::unknown) {
      findings_.advise(
          R"(a message has no known "type")",
          "use RECORD, STATE, LOG, TRACE, CONTROL, SPEC, CATALOG or CONNECTION_STATUS, "
          "in capitals");
    } else {
      const Json message = Json::parse(line);
      if (type == MessageType::trace) check_trace(message);
      if (type == MessageType::log) check_log(message);
      const auto status = ConnectionStatus::from_message(message);
      if (status && !status->succeeded && !reported_failure_) reported_failure_ = status->reason;
      on_message(type, message);
    }
  } catch (const Error& error) {
    reject(error);
  }
}

void Check::reject(const Error& error) {
  findings_.breach(error.what(), "print one whole message on each line, built with a JSON library");
}

void Check::check_trace(const Json& message) {
  if (!message["trace"]["type"].is_string() || !message["trace"]["emitted_at"].is_number()) {
    findings_.breach("a TRACE is incomplete",
                     R"(give its "trace" a "type", and "emitted_at" in milliseconds since 1970)");
  }
  const auto trace = ErrorTrace::from_message(message);
  if (trace && !reported_failure_) reported_failure_ = trace->error.what();
}

void Check::check_log(const Json& message) {
  constexpr std::array<std::string_view, 6> levels{"FATAL", "ERROR", "WARN",
                                                   "INFO",  "DEBUG", "TRACE"};
  const Json& log = message["log"];
  if (std::ranges::count(levels, log["level"].text()) == 0 || !log["message"].is_string()) {
    findings_.breach(
        "a LOG is incomplete",
        R"(give its "log" a "message" and a "level": FATAL, ERROR, WARN, INFO, DEBUG or TRACE)");
  }
}

void Check::finish(const Exit& exit) {
  if (reported_failure_) {
    findings_.breach("the connector failed: " + *reported_failure_,
                     "correct the config, or the connector if the config is right");
  } else if (!exit.success) {
    findings_.breach(
        "the connector " + exit.description,
        "exit 0 after a success, and print a TRACE of type ERROR before any other exit");
  } else {
    on_success();
  }
}

void RefusalCheck::finish(const Exit& exit) {
  if (exit.success && !reported_failure()) {
    findings().breach("the connector succeeded " + cause_,
                      may_exit_zero_ ? "print a CONNECTION_STATUS with the status FAILED"
                                     : "print a TRACE of type ERROR, and exit 1");
  } else if (exit.success && !may_exit_zero_) {
    findings().breach("the connector exited 0 after it failed " + cause_,
                      "exit 1, or an orchestrator may take part of the data for all of it");
  } else if (reported_failure().value_or("").empty()) {
    findings().advise("the connector failed " + cause_ + ", and no message said why",
                      "print a TRACE of type ERROR whose message names the cause");
  }
}

}  // namespace culvert::orchestrator
