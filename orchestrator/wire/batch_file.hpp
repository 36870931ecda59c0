#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/line_buffer.hpp"

struct gzFile_s;

namespace culvert::orchestrator {

/// The lines of a file that a Singer BATCH names, gzipped or not.
class BatchFile {
 public:
  explicit BatchFile(std::string path);

  /// Valid until the next call. Throws if the file is damaged or cut short.
  std::optional<std::string_view> next_line();
  /// "path:line", for errors.
  std::string position() const;

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile_s*)> file_;
  LineBuffer lines_;
  std::int64_t line_number_ = 0;
};

}  // namespace culvert::orchestrator
