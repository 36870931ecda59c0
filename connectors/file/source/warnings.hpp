#pragma once

#include <string>
#include <utility>

#include <fmt/core.h>

#include "connectors/sdk/emitter.hpp"

namespace culvert::file {

/// Logs warnings, up to a number that a folder of like files would otherwise far exceed.
class Warnings {
 public:
  explicit Warnings(Emitter& out) : out_(out) {}

  template <typename... Args>
  void add(fmt::format_string<Args...> format, Args&&... args) {
    if (++count_ <= limit) {
      out_.log(LogLevel::warning, fmt::format(format, std::forward<Args>(args)...));
    } else if (count_ == limit + 1) {
      out_.log(LogLevel::warning, "further warnings are not shown");
    }
  }

 private:
  static constexpr long limit = 50;

  Emitter& out_;
  long count_ = 0;
};

}  // namespace culvert::file
