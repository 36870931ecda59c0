#include "protocol/line_buffer.hpp"

#include <algorithm>
#include <cstring>

#include "protocol/envelope.hpp"
#include "protocol/error.hpp"

namespace culvert {
namespace {

/// Few system calls, yet small enough that the bytes are still in cache when they are parsed.
constexpr std::size_t read_bytes = std::size_t{256} << 10;

}  // namespace

std::span<char> LineBuffer::space() {
  const std::string_view kept = unfinished();
  if (capacity_ - kept.size() < read_bytes) {
    capacity_ = std::max(2 * capacity_, 2 * read_bytes);
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
    kept.copy(larger.get(), kept.size());
    data_ = std::move(larger);
  } else if (begin_ > 0) {
    std::memmove(data_.get(), kept.data(), kept.size());
  }
  searched_ -= begin_;
  begin_ = 0;
  end_ = kept.size();
  return {data_.get() + end_, read_bytes};
}

std::optional<std::string_view> LineBuffer::next_line() {
  const std::string_view rest = unfinished();
  const std::size_t size = rest.find('\n', searched_ - begin_);
  if (std::min(size, rest.size()) > max_line_) {
    throw Error(ErrorKind::data,
                "a message{} is longer than the limit of {} MiB. Leave the oversized field out at "
                "the source, or split the record",
                describe_stream_of(rest), max_line_ >> 20);
  }
  if (size == std::string_view::npos) {
    searched_ = end_;
    return std::nullopt;
  }
  searched_ = begin_ += size + 1;
  return rest.substr(0, size > 0 && rest[size - 1] == '\r' ? size - 1 : size);
}

std::string_view LineBuffer::next_lines() {
  const std::size_t start = begin_;
  // Only the first can have passed the limit, because the others came in one read.
  if (!next_line()) return {};
  searched_ = begin_ += unfinished().rfind('\n') + 1;
  return {data_.get() + start, begin_ - start};
}

std::size_t LineBuffer::extend(std::string_view& line, std::string_view prefix) {
  std::size_t count = 0;
  for (std::size_t size = 0; unfinished().starts_with(prefix) &&
                             (size = unfinished().find('\n')) != std::string_view::npos;
       ++count) {
    line = {line.data(), unfinished().data() + size};
    searched_ = begin_ += size + 1;
  }
  return count;
}

std::string_view LineBuffer::take_unfinished() {
  const std::string_view rest = unfinished();
  searched_ = begin_ = end_;
  return rest;
}

}  // namespace culvert
