#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "orchestrator/verify/findings.hpp"
#include "protocol/envelope.hpp"
#include "protocol/json.hpp"

namespace culvert::orchestrator {

/// How a connector's process ended.
struct Exit {
  bool success = true;
  std::string description;  ///< "exited with code 1".
};

/// Judges one run of a connector by its messages and its exit. This class has the rules for every
/// command; each command's own are in a subclass. None does any I/O.
class Check {
 public:
  virtual ~Check() = default;

  void take(std::string_view line);
  /// For a line that could not be read at all.
  void reject(const Error& error);
  /// Applies the rules for a run that should succeed.
  virtual void finish(const Exit& exit);

  Findings& findings() { return findings_; }
  /// What the run showed, in a few words.
  virtual std::string summary() const { return ""; }

 protected:
  virtual void on_record(const RecordView& /*record*/) {}
  virtual void on_message(MessageType /*type*/, const Json& /*message*/) {}
  /// Called only after a run that succeeded.
  virtual void on_success() {}

  /// The first failure that the connector reported in a message.
  const std::optional<std::string>& reported_failure() const { return reported_failure_; }

 private:
  void check_trace(const Json& message);
  void check_log(const Json& message);

  Findings findings_;
  EnvelopeScanner scanner_;
  std::optional<std::string> reported_failure_;
};

/// For a run that should fail, because of `cause`: "without the setting 'url'".
class RefusalCheck : public Check {
 public:
  /// Only `check` may exit 0 after it has reported a failure.
  RefusalCheck(std::string cause, bool may_exit_zero)
      : cause_(std::move(cause)), may_exit_zero_(may_exit_zero) {}

  void finish(const Exit& exit) override;

 private:
  std::string cause_;
  bool may_exit_zero_;
};

}  // namespace culvert::orchestrator
