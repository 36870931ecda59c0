#include "connectors/file/text/text_reader.hpp"

#include <algorithm>
#include <array>
#include <cstring>

#include "protocol/text.hpp"

namespace culvert::file {
namespace {

/// Few system calls, yet small enough that the text is still in cache when it is parsed.
constexpr std::size_t read_bytes = std::size_t{128} << 10;
constexpr std::size_t max_character_bytes = 4;

std::size_t valid_utf8_size(std::string_view text) {
  constexpr std::uint64_t high_bits = 0x8080'8080'8080'8080;
  std::size_t size = 0;
  while (size < text.size()) {
    std::array<std::uint64_t, 2> words;
    for (; text.size() - size >= sizeof words; size += sizeof words) {
      std::memcpy(words.data(), text.data() + size, sizeof words);
      if (((words[0] | words[1]) & high_bits) != 0) break;
    }
    while (size < text.size() && static_cast<signed char>(text[size]) >= 0) ++size;
    const std::size_t character = utf8_character_size(text.substr(size));
    if (character == 0) break;
    size += character;
  }
  return size;
}

}  // namespace

TextReader::TextReader(std::string path, const std::string& encoding)
    : path_(std::move(path)), file_(open_bytes(path_, encoding)) {}

void TextReader::extend() {
  // Doubling keeps the work linear when a long record is parsed again after each extension.
  const std::size_t wanted = std::max(read_bytes, end_ - begin_);
  make_room(wanted + max_character_bytes);
  const std::size_t goal = end_ + wanted;
  while (!ended_ && end_ < goal) {
    const std::size_t count =
        file_.bytes->read({data_.get() + end_, goal - end_ + max_character_bytes});
    end_ += count;
    ended_ = count == 0;
  }
  check_text();
}

void TextReader::make_room(std::size_t count) {
  const std::string_view kept(data_.get() + begin_, end_ - begin_);
  if (capacity_ < kept.size() + count) {
    capacity_ = kept.size() + count + read_bytes;
    auto larger = std::make_unique_for_overwrite<char[]>(capacity_);
    std::ranges::copy(kept, larger.get());
    data_ = std::move(larger);
  } else {
    std::memmove(data_.get(), kept.data(), kept.size());
  }
  base_ += begin_;
  checked_ -= begin_;
  end_ = kept.size();
  begin_ = 0;
}

void TextReader::check_text() {
  if (std::exchange(after_seek_, false)) {
    while (begin_ < end_ && (data_[begin_] & 0xC0) == 0x80) checked_ = ++begin_;
  }
  checked_ += valid_utf8_size({data_.get() + checked_, end_ - checked_});
  if (checked_ == end_ || (!ended_ && end_ - checked_ < max_character_bytes)) return;
  throw fault(base_ + checked_,
              fmt::format("the text is not {}. Set `encoding` to the one that the file was saved "
                          "in; Western European Windows and Excel use windows-1252",
                          file_.encoding));
}

bool TextReader::seek(std::uint64_t offset) {
  if (!file_.bytes->seek(offset)) return false;
  base_ = offset;
  begin_ = checked_ = end_ = 0;
  ended_ = false;
  after_seek_ = true;
  return true;
}

std::string TextReader::place(std::uint64_t offset) const {
  const OpenedFile file = open_bytes(path_, file_.encoding);
  std::string buffer(read_bytes, '\0');
  std::uint64_t line = 1;
  char previous = '\0';
  while (offset > 0) {
    const std::size_t count = std::min<std::uint64_t>(file.bytes->read(buffer), offset);
    if (count == 0) break;
    for (const char c : std::string_view(buffer.data(), count)) {
      if (c == '\r' || (c == '\n' && previous != '\r')) ++line;
      previous = c;
    }
    offset -= count;
  }
  return fmt::format("{}, line {}", path_, line);
}

}  // namespace culvert::file
