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

}  // namespace

void listen_to_log(LogLevel level, std::function<void(const LogEvent&)> listener) {
  the_listener() = {level, std::move(listener)};
}

void log(LogLevel level, std::string_view text, std::string_view origin, const Json& details) {
  const Listener& listener = the_listener();
  if (level < listener.level || !listener.take) return;
  listener.take({level, abbreviated(secrets().mask(text), max_message_bytes), origin, details});
}

Secrets& secrets() {
  static Secrets instance;
  return instance;
}

}  // namespace culvert::orchestrator
