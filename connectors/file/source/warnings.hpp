#pragma once

#include <map>
#include <string>
#include <utility>

#include <fmt/core.h>

#include "connectors/sdk/emitter.hpp"

namespace culvert::file {

/// Logs warnings, up to a number that a folder of like files would otherwise far exceed.
class Warnings {
 public:
  Warnings(Emitter& out, StreamId stream) : out_(out), stream_(std::move(stream)) {}

  template <typename... Args>
  void add(WarningCode code, fmt::format_string<Args...> format, Args&&... args) {
    if (const long count = ++counts_[code]; count <= limit) {
      out_.warn({code, stream_, fmt::format(format, std::forward<Args>(args)...)});
    } else if (count == limit + 1) {
      out_.warn({code, stream_, "further warnings are not shown"});
    }
  }

 private:
  static constexpr long limit = 50;

  Emitter& out_;
  StreamId stream_;
  std::map<WarningCode, long> counts_;
};

}  // namespace culvert::file
