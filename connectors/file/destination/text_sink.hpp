#pragma once

#include <string>
#include <string_view>

namespace culvert::file {

/// Where a StreamWriter's text goes.
class TextSink {
 public:
  virtual ~TextSink() = default;
  /// For messages. An append reads the old content there.
  virtual const std::string& path() const = 0;
  virtual void write(std::string_view bytes) = 0;
};

}  // namespace culvert::file
