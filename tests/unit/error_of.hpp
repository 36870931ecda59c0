#pragma once

#include <functional>
#include <string>

#include "protocol/error.hpp"

namespace culvert {

/// "kind: message" of the Error that `action` throws, or "no error".
inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return fmt::format("{}: {}", to_string(error.kind()), error.what());
  }
  return "no error";
}

}  // namespace culvert
