#include "orchestrator/connector/warning_log.hpp"

#include <algorithm>

#include "orchestrator/events/log.hpp"
#include "orchestrator/plan/stream_selection.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// A connector may warn of every record. These bound the memory and the history.
constexpr std::size_t max_kept_per_code = 100;
constexpr std::size_t max_kept_bytes = 4000;

}  // namespace

bool WarningLog::counts(const Warning& warning) const {
  if (connection_.accept.contains(warning.code)) return false;
  if (!warning.stream) return !connection_.defaults.settings.accept.contains(warning.code);
  const StreamId& stream = *warning.stream;
  const StreamSettings settings = settings_for(connection_, stream);
  // The source does not know that the user has chosen other columns anyway.
  if (warning.code == WarningCode::columns_left_out && settings.columns) return false;
  const auto matches = [&](const std::string& pattern) { return matches_stream(pattern, stream); };
  return is_selected(connection_, stream) &&
         (patterns_.empty() || std::ranges::any_of(patterns_, matches)) &&
         !settings.accept.contains(warning.code);
}

void WarningLog::add(const Warning& warning, std::string_view origin) {
  if (warning.partial_read && warning.stream) partial_.insert(*warning.stream);
  if (!counts(warning)) return;
  const std::string message = abbreviated(secrets().mask(warning.message), max_kept_bytes);
  std::set<std::string>& earlier = messages_[warning.code];
  if (earlier.contains(message)) return;

  const std::string_view code = to_string(warning.code);
  Json json = Json::object(
      {{"code", code}, {"stream", warning.stream ? Json(warning.stream->label()) : Json()}});
  if (!last_run_[warning.code].contains(message))
    log(LogLevel::warning, warning.message, origin, json);
  if (earlier.size() == max_kept_per_code) return;
  earlier.insert(message);
  kept_.push_back(json.set("message", message));
}

void WarningLog::start_next_run() {
  last_run_ = std::exchange(messages_, {});
  partial_.clear();
  kept_ = Json::array();
}

void WarningLog::require_none() const {
  if (connection_.strict && !messages_.empty()) throw strict_error(messages_.begin()->first);
}

}  // namespace culvert::orchestrator
