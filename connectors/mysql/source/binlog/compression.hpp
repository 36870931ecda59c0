// MariaDB compresses single events and columns with zlib, and MySQL whole transactions with zstd.

#pragma once

#include <memory>
#include <string>
#include <string_view>

struct ZSTD_DCtx_s;

namespace culvert::mysql_source::binlog {

/// Of a byte that says how to go on, the length, and the compressed bytes.
std::string inflate_value(std::string_view bytes);

/// Unpacks a little at a time, so that a transaction of any size fits in memory.
class ZstdReader {
 public:
  explicit ZstdReader(std::string_view compressed);

  /// Appends `count` bytes, or fewer at the end.
  void read(std::string& out, std::size_t count);

 private:
  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> context_;
  std::string_view rest_;
};

}  // namespace culvert::mysql_source::binlog
