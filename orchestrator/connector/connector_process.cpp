#include "orchestrator/connector/connector_process.hpp"

#include <algorithm>
#include <array>

#include "orchestrator/events/log.hpp"
#include "orchestrator/events/wording.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

constexpr const char* config_name = "config.json";
constexpr std::chrono::milliseconds config_check_interval{100};
constexpr std::chrono::seconds leftover_patience{2};
constexpr std::chrono::seconds first_wait_notice{10};
/// The lines that explain an exit without an error message.
constexpr std::size_t last_word_lines = 3;
constexpr std::size_t last_word_bytes = 300;
constexpr std::size_t max_held_stderr_bytes = std::size_t{64} << 10;

/// Besides ERROR traces: connectors that exit 0 after a failure give only these signs.
std::optional<ErrorTrace> failure_in(const Json& message) {
  if (auto trace = ErrorTrace::from_message(message)) return trace;
  if (const auto status = ConnectionStatus::from_message(message); status && !status->succeeded) {
    return ErrorTrace{Error(ErrorKind::configuration, "{}",
                            status->reason.empty() ? "it cannot connect" : status->reason)};
  }
  const Json& status = message["sourceStatus"];
  if (status["status"].text() != "ERRORED") return std::nullopt;
  const std::string reason =
      status["message"]["summary"].optional_text().value_or(status["message"].text());
  return ErrorTrace{
      Error(ErrorKind::system, "{}", reason.empty() ? "it reported ERRORED" : reason)};
}

}  // namespace

ConnectorProcess::ConnectorProcess(Connector& connector, const Request& request)
    : connector_(connector),
      request_(request),
      verb_(request.verb),
      wire_(connector.wires().open(verb_)) {
  if (verb_ != Verb::spec) connector.prepare();
  start();
}

void ConnectorProcess::start() {
  child_.reset();
  folder_.emplace();
  config_ = verb_ == Verb::spec ? Json::object() : connector_.config().value();
  if (request_.withheld_setting) config_.erase(*request_.withheld_setting);
  if (request_.wrong_secrets) config_ = with_wrong_secrets(config_, connector_.spec());
  config_text_ = config_.dump();
  const Launcher& launcher = connector_.launcher();
  const auto write = [&](std::string_view name, const Json& content) {
    folder_->write(name, content.dump());
    return launcher.visible_path(folder_->path_of(name));
  };
  const auto arguments = wire_->arguments(request_, {write(config_name, config_), write});
  if (!arguments) return;

  const Launch launch = launch_for(launcher, connector_.endpoint(), connector_.connection(),
                                   *arguments, folder_->path());
  log(LogLevel::debug, "running " + join(launch.argv, " "));
  child_.emplace(
      launch, [this](std::string_view line) { hold_stderr(line); }, folder_->path());
  if (verb_ != Verb::write) child_->close_input();
  note_progress();
}

ConnectorProcess::~ConnectorProcess() {
  try {
    adopt_rewritten_config();
    log_held_stderr();
  } catch (const std::exception& exception) {
    log(LogLevel::error, fmt::format("cannot save changed settings: {}", exception.what()));
  }
}

void ConnectorProcess::pump() {
  if (!child_) return;
  const std::uint64_t sent = child_->sent_bytes();
  child_->pump();
  if (child_->sent_bytes() != sent) note_progress();
  if (Clock::now() - config_checked_ >= config_check_interval) adopt_rewritten_config();
  watch_for_leftovers();
}

void ConnectorProcess::watch_for_leftovers() {
  if (!child_->is_held_open()) return;
  if (!tell_of_leftovers_at_) tell_of_leftovers_at_ = Clock::now() + leftover_patience;
  if (Clock::now() < std::max(*tell_of_leftovers_at_, last_progress_ + leftover_patience)) return;
  tell_of_leftovers_at_ = Clock::time_point::max();
  log(LogLevel::info,
      "it has exited, but a process that it started still holds its standard output open",
      connector_.name());
}

void ConnectorProcess::save_rotated(const Json& settings) {
  // They would bring the wrong secrets with them.
  if (!request_.wrong_secrets) connector_.config().rotate(settings);
}

/// Singer taps and Airbyte's config migrations change settings by rewriting the file.
void ConnectorProcess::adopt_rewritten_config() {
  config_checked_ = Clock::now();
  std::string text;
  try {
    text = read_file(folder_->path_of(config_name));
  } catch (const Error&) {
    return;  // It is being replaced.
  }
  if (text == config_text_ || verb_ == Verb::spec) return;
  const std::optional<Json> rewritten = Json::try_parse(text);
  if (!rewritten || !rewritten->is_object()) return;
  // What the file still holds unchanged may be older than what a CONTROL message said.
  Json changed = *rewritten;
  std::erase_if(changed.members(),
                [&](const Json::Member& member) { return config_[member.first] == member.second; });
  save_rotated(changed);
  config_ = *rewritten;
  config_text_ = text;
}

std::optional<std::string_view> ConnectorProcess::next_line() {
  while (true) {
    if (const auto line = wire_->next()) return line;
    if (exit_) {
      status_ = exit_;
      return std::nullopt;
    }
    if (const auto line = child_ ? child_->next_line() : std::nullopt) {
      if (watcher_) watcher_(*line);
      wire_->receive(*line);
      continue;
    }
    log_held_stderr();
    exit_ = child_ ? child_->finished() : ExitStatus();
    if (!exit_) return std::nullopt;
    adopt_rewritten_config();
    wire_->finish(*exit_);
    if (exit_->success() && wire_->needs_another_run()) {
      exit_.reset();
      start();
    }
  }
}

const Message* ConnectorProcess::next(std::string_view known_record) {
  try {
    const auto line = next_line();
    if (!line) return nullptr;
    message_.line = *line;
    message_.skimmed = !known_record.empty() && line->starts_with(known_record);
    message_.lines = 1;
    if (message_.skimmed) {
      message_.lines += static_cast<std::int64_t>(child_->extend(message_.line, known_record));
    }
    message_.type = message_.skimmed ? MessageType::record : scanner_.scan(*line);
    message_.failure.reset();
    if (!message_.json.is_null()) message_.json = {};
    if (message_.type != MessageType::record) examine_message();
    return &message_;
  } catch (const Error& error) {
    throw error.within(connector_.label());
  }
}

void ConnectorProcess::examine_message() {
  if (message_.type != MessageType::state) adopt_rewritten_config();
  if (message_.type == MessageType::text) return log_text(message_.line);
  // A STATE that cannot be read must fail the run; anything else can be logged as it is.
  if (message_.type == MessageType::state) {
    message_.json = Json::parse(message_.line);
  } else {
    const std::string& unknown_to_user = connector_.endpoint().spooled_input;
    message_.json = Json::try_parse(replace_all(message_.line, unknown_to_user, "standard input"))
                        .value_or(Json());
  }
  const Json& json = message_.json;
  message_.failure = failure_in(json);
  if (message_.failure) {
    if (!reported_) reported_ = message_.failure->error.within(connector_.label());
    log(LogLevel::debug, message_.failure->error.what(), connector_.name());
    if (const std::string& details = message_.failure->details; !details.empty()) {
      log(LogLevel::debug, details, connector_.name());
    }
  } else if (const auto update = ConfigUpdate::from_message(json)) {
    save_rotated(update->config);
  } else if (const auto warning = Warning::from_message(json)) {
    connector_.warnings().add(*warning, connector_.name());
  } else if (const auto entry = LogMessage::from_message(json)) {
    entry->level == LogLevel::info ? log_progress(entry->text)
                                   : log(entry->level, entry->text, connector_.name());
  } else if (json["type"].text() == "DEBUG") {
    log(LogLevel::debug, json["message"].text(), connector_.name());
  } else if (message_.type == MessageType::unknown) {
    log_text(message_.line);
  }
}

/// A line may show a new credential, which only the standard output before it makes known.
void ConnectorProcess::hold_stderr(std::string_view line) {
  wire_->overhear(line);
  held_stderr_.append(line).push_back('\n');
  if (held_stderr_.size() > max_held_stderr_bytes) log_held_stderr();
}

void ConnectorProcess::log_held_stderr() {
  if (held_stderr_.empty()) return;
  adopt_rewritten_config();
  for (const std::string& line : split(std::exchange(held_stderr_, {}), '\n')) log_text(line);
}

void ConnectorProcess::log_text(std::string_view line) {
  if (trim(line).empty()) return;
  // A broken CONTROL message holds credentials that are not yet known as secrets.
  if (line.find("\"connectorConfig\"") != std::string_view::npos) {
    return connector_.warnings().add(
        {WarningCode::connector_misbehaved,
         {},
         "a CONTROL message is broken or misplaced, so a changed credential may not be saved"},
        connector_.name());
  }
  log_progress(line);
  last_words_.push_back(abbreviated(secrets().mask(trim(line)), last_word_bytes));
  if (last_words_.size() > last_word_lines) last_words_.pop_front();
}

void ConnectorProcess::log_progress(std::string_view line) const {
  // Plain text has no level, but most loggers name it near the start.
  const std::string start = ascii_lower(line.substr(0, 200));
  const bool is_serious =
      std::ranges::any_of(std::array{"warn", "error", "critical", "fatal"},
                          [&](auto level) { return start.find(level) != std::string::npos; });
  if (is_serious || connector_.endpoint().kind == ConnectorKind::bundled) {
    return log(LogLevel::info, line, connector_.name());
  }
  log_chatter(line, connector_.name());
}

void ConnectorProcess::send(std::string_view message) {
  if (child_) wire_->send(message, child_->input());
}

void ConnectorProcess::close_input() {
  if (child_) child_->close_input();
}

std::optional<Error> ConnectorProcess::failure() const {
  if (reported_ || !status_ || status_->success()) return reported_;
  const std::string words = join({last_words_.begin(), last_words_.end()}, " | ");
  return Error(ErrorKind::system, "{}: `{}` {}{}", connector_.label(), verb_names[verb_],
               status_->describe(), words.empty() ? "" : ": " + words);
}

bool ConnectorProcess::is_idle() const {
  return !status_ && Clock::now() - last_progress_ >= connector_.connection().idle_timeout;
}

void ConnectorProcess::require_progress() const {
  if (!is_idle()) return;
  throw Error(ErrorKind::system,
              "{}: `{}` made no progress for {}, and was stopped. If it is only slow, raise "
              "`idle_timeout:`",
              connector_.label(), verb_names[verb_],
              format_duration(connector_.connection().idle_timeout));
}

void ConnectorProcess::signal(int number) const {
  if (child_) child_->signal(number);
}

void ConnectorProcess::stop(int signal_number) {
  signal(signal_number);
  for (const auto deadline = Clock::now() + stop_grace; Clock::now() < deadline;) {
    pump();
    while (next() != nullptr) {
    }
    if (status_) return;
    wait_for_events();
  }
}

void ConnectorProcess::run_to_end(const std::function<void(const Message&)>& on_message) {
  close_input();
  const Clock::time_point started = Clock::now();
  std::chrono::milliseconds next_notice = first_wait_notice;
  try {
    while (true) {
      if (Clock::now() - started >= next_notice) {
        log(LogLevel::info, fmt::format("waiting for `{}` of the {}, after {}", verb_names[verb_],
                                        connector_.label(), format_duration(next_notice)));
        next_notice *= 3;
      }
      pump();
      while (const Message* message = next()) on_message(*message);
      if (status_) return;
      require_progress();
      wait_for_events();
    }
  } catch (const Interrupted& interruption) {
    stop(interruption.signal);
    throw;
  }
}

}  // namespace culvert::orchestrator
