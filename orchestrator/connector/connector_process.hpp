#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "orchestrator/connector/connector.hpp"
#include "orchestrator/process/child_process.hpp"
#include "orchestrator/process/private_folder.hpp"
#include "protocol/envelope.hpp"
#include "protocol/messages.hpp"

namespace culvert::orchestrator {

/// How long a connector has between a request to stop and SIGKILL.
inline constexpr std::chrono::seconds stop_grace{5};

struct Message {
  MessageType type = MessageType::text;
  std::string_view line;
  std::int64_t lines = 1;  ///< Skimmed records that follow each other come as one message.
  bool skimmed = false;    ///< A RECORD that was known by its start, and not scanned.
  Json json;               ///< Null for a RECORD and for text.
  std::optional<ErrorTrace> failure;  ///< If the message is a sign of one.
};

/// One run of one connector. It writes the private files, logs what the connector logs, saves
/// rotated settings and notes failures. Destruction kills the connector.
class ConnectorProcess {
 public:
  ConnectorProcess(Connector& connector, const Request& request);
  ~ConnectorProcess();

  /// Moves bytes without blocking. Invalidates the last message.
  void pump();
  /// The next message that has arrived, or null; valid until the next call. Throws a protocol
  /// Error for a broken RECORD or STATE.
  /// A line that starts with `known_record`, if that is given, is passed on as `skimmed`. That
  /// needs a wire that passes lines through.
  const Message* next(std::string_view known_record = {});
  /// After next() gave a RECORD that was not skimmed.
  const RecordView& record() const { return scanner_.record(); }

  /// Shows `watcher` each line as the connector printed it, before next() gives its messages.
  void watch_output(LineHandler watcher) { watcher_ = std::move(watcher); }

  void send(std::string_view message);
  void send(const Json& message) { send(std::string_view(message.dump())); }
  std::size_t unsent_bytes() const { return child_ ? child_->unsent_bytes() : 0; }
  void close_input();
  bool consumed_input() const { return !child_ || child_->consumed_input(); }

  /// Set once the connector has exited and next() has given everything.
  const std::optional<ExitStatus>& status() const { return status_; }
  /// The first failure that it reported, or else a bad exit status. It names the connector.
  std::optional<Error> failure() const;
  bool reported_failure() const { return reported_.has_value(); }

  /// Reading input counts by itself; the caller says what output does.
  void note_progress() { last_progress_ = Clock::now(); }
  /// Whether there has been none for the connection's idle_timeout.
  bool is_idle() const;
  void require_progress() const;

  void signal(int number) const;
  /// Closes the input and passes on every message until the connector ends. If Culvert is
  /// interrupted, so is the connector.
  void run_to_end(const std::function<void(const Message&)>& on_message);

 private:
  void start();
  std::optional<std::string_view> next_line();
  void examine_message();
  void watch_for_leftovers();
  void hold_stderr(std::string_view line);
  void log_held_stderr();
  void log_text(std::string_view line);
  void log_progress(std::string_view line) const;
  void save_rotated(const Json& settings);
  void adopt_rewritten_config();
  void stop(int signal_number);

  Connector& connector_;
  Request request_;
  Verb verb_;
  std::unique_ptr<Wire> wire_;
  std::optional<PrivateFolder> folder_;  ///< A new one for each child, whose guard removes it.
  std::string config_text_;              ///< As last seen in the private file.
  Json config_;
  Clock::time_point config_checked_;
  std::deque<std::string> last_words_;
  std::string held_stderr_;
  std::optional<ChildProcess> child_;

  LineHandler watcher_;
  EnvelopeScanner scanner_;
  Message message_;
  std::optional<Clock::time_point> tell_of_leftovers_at_;
  std::optional<ExitStatus> exit_;
  std::optional<ExitStatus> status_;
  std::optional<Error> reported_;
  Clock::time_point last_progress_ = Clock::now();
};

}  // namespace culvert::orchestrator
