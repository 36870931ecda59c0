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
  Warnings(Emitter& out, StreamId stream) : out_(&out), stream_(std::move(stream)) {}
  /// Only counts them.
  Warnings() = default;

  template <typename... Args>
  void add(WarningCode code, fmt::format_string<Args...> format, Args&&... args) {
    const long count = ++counts_[code];
    if (out_ == nullptr || count > limit + 1) return;
    out_->warn({.code = code,
                .stream = stream_,
                .message = count <= limit ? fmt::format(format, std::forward<Args>(args)...)
                                          : "further warnings are not shown",
                .partial_read = code == WarningCode::rows_skipped});
  }

  bool empty() const { return counts_.empty(); }

 private:
  static constexpr long limit = 50;

  Emitter* out_ = nullptr;
  StreamId stream_;
  std::map<WarningCode, long> counts_;
};

}  // namespace culvert::file
