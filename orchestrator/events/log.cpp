#include "orchestrator/events/log.hpp"

#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

constexpr std::size_t max_message_bytes = 16 << 10;

struct Listener {
  LogLevel level = LogLevel::info;
  std::function<void(const LogEvent&)> take;
};

Listener& the_listener() {
  static Listener instance;
  return instance;
}

void tell_listener(LogLevel level, std::string_view text, std::string_view origin,
                   const Json& details, bool is_chatter) {
  const Listener& listener = the_listener();
  if (level < listener.level || !listener.take) return;
  listener.take(
      {level, abbreviated(secrets().mask(text), max_message_bytes), origin, details, is_chatter});
}

}  // namespace

void listen_to_log(LogLevel level, std::function<void(const LogEvent&)> listener) {
  the_listener() = {level, std::move(listener)};
}

void log(LogLevel level, std::string_view text, std::string_view origin, const Json& details) {
  tell_listener(level, text, origin, details, false);
}

void log_chatter(std::string_view text, std::string_view origin) {
  tell_listener(LogLevel::info, text, origin, {}, true);
}

Secrets& secrets() {
  static Secrets instance;
  return instance;
}

}  // namespace culvert::orchestrator
