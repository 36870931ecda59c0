#pragma once

#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/core.h>

namespace culvert {

/// What went wrong, which decides the exit code and whether a run is retried.
enum class ErrorKind {
  configuration,   ///< The user must change a setting.
  transient,       ///< The same run may succeed later.
  data,            ///< A record cannot be loaded.
  protocol,        ///< A connector broke the protocol.
  locked,          ///< Another run holds the streams.
  commit_unknown,  ///< A COMMIT was sent and no answer came.
  system,          ///< Anything else.
};

std::string_view to_string(ErrorKind kind);
std::optional<ErrorKind> parse_error_kind(std::string_view name);

/// The one exception type. Its message is for the user: it names the cause and the remedy.
class Error : public std::runtime_error {
 public:
  template <typename... Args>
  Error(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)), kind_(kind) {}

  ErrorKind kind() const { return kind_; }

  /// The same error as "context: message".
  Error within(std::string_view context) const { return {kind_, "{}: {}", context, what()}; }

 private:
  ErrorKind kind_;
};

/// `exception` itself if it is an Error, otherwise a system Error with its message.
Error as_error(const std::exception& exception);

/// "action: strerror(errno)".
Error errno_error(std::string_view action, ErrorKind kind = ErrorKind::system);

}  // namespace culvert
