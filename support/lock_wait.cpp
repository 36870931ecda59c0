#include "support/lock_wait.hpp"

#include <cstdio>

#include "protocol/error.hpp"
#include "protocol/temporal.hpp"

namespace culvert {

void print_notice(const std::string& text) { std::fputs((text + "\n").c_str(), stderr); }

LockWait LockWait::from_config(const Json& config, std::chrono::milliseconds default_limit) {
  const Json& setting = config["lock_timeout"];
  if (setting.is_null()) return {default_limit};
  const auto millis = parse_duration_millis(setting.text());
  if (!millis || *millis <= 0) {
    throw Error(ErrorKind::configuration, "`lock_timeout` must be a duration such as 30s or 10m");
  }
  return {std::chrono::milliseconds(*millis)};
}

std::string LockWait::limit_text() const {
  return fmt::format("{} s", std::chrono::duration<double>(limit).count());
}

}  // namespace culvert
