#include "connectors/mysql/source/binlog/compression.hpp"

#define ZLIB_CONST
#include <zstd.h>

#include <algorithm>

#include <zlib.h>

#include "connectors/mysql/source/binlog/byte_reader.hpp"

namespace culvert::mysql_source::binlog {

std::string inflate_value(std::string_view bytes) {
  constexpr std::uint64_t max_ratio = 1100;  // Of zlib.
  ByteReader reader(bytes);
  const std::uint8_t header = reader.byte();
  const std::uint64_t size = reader.big(header & 7);
  if (size > max_ratio * bytes.size()) throw damage_error("a compressed value has a wrong length");

  std::string text(size, '\0');
  z_stream stream{.next_in = reinterpret_cast<const Bytef*>(reader.rest().data()),
                  .avail_in = static_cast<uInt>(reader.rest().size()),
                  .next_out = reinterpret_cast<Bytef*>(text.data()),
                  .avail_out = static_cast<uInt>(size)};
  const bool lacks_wrapper = (header & 8) != 0;
  inflateInit2(&stream, lacks_wrapper ? -MAX_WBITS : MAX_WBITS);
  const int result = inflate(&stream, Z_FINISH);
  inflateEnd(&stream);
  if (result != Z_STREAM_END || stream.avail_out != 0) throw damage_error("zlib refuses a value");
  return text;
}

ZstdReader::ZstdReader(std::string_view compressed)
    : context_(ZSTD_createDCtx(), ZSTD_freeDCtx), rest_(compressed) {
  if (!context_) throw std::bad_alloc();
}

void ZstdReader::read(std::string& out, std::size_t count) {
  constexpr std::size_t step = std::size_t{1} << 20;
  while (count > 0) {
    const std::size_t start = out.size();
    out.resize(start + std::min(count, step));
    ZSTD_outBuffer output{out.data(), out.size(), start};
    ZSTD_inBuffer input{rest_.data(), rest_.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_.get(), &output, &input);
    if (ZSTD_isError(result) != 0) throw damage_error(ZSTD_getErrorName(result));
    out.resize(output.pos);
    if (output.pos == start && input.pos == 0) return;
    rest_.remove_prefix(input.pos);
    count -= output.pos - start;
  }
}

}  // namespace culvert::mysql_source::binlog
