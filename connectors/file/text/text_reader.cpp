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

TextReader::TextReader(Content content, const std::string& encoding)
    : content_(std::move(content)), file_(open_text(content_, encoding)) {}

void TextReader::extend() {
  fill();
  check_text();
}

void TextReader::fill() {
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
  throw fault(
      base_ + checked_,
      fmt::format("the text is not {}. Set `encoding` to the one that it was saved in. "
                  "Windows and Excel use windows-1252 for Western European languages, "
                  "windows-1250 for Czech, Polish and Hungarian, windows-1251 for Cyrillic, "
                  "windows-1253 for Greek, windows-1254 for Turkish, windows-1255 for "
                  "Hebrew, windows-1256 for Arabic, windows-1257 for Baltic languages, "
                  "windows-874 for Thai, shift_jis for Japanese, euc-kr for Korean, and gbk "
                  "or big5 for Chinese. A wrong one can garble text without an error",
                  file_.encoding));
}

void TextReader::skip_to(std::uint64_t offset) {
  while (offset - this->offset() > window().size() && !ended_) {
    consume(window().size());
    extend();
  }
  consume(std::min<std::uint64_t>(offset - this->offset(), window().size()));
}

std::size_t TextReader::next_line(std::size_t start) {
  std::size_t end = 0;
  while (((end = window().find_first_of("\r\n", start)) == std::string_view::npos ||
          end + 1 == window().size()) &&
         !ended_ && window().size() <= max_record_bytes) {
    extend();
  }
  if (end == std::string_view::npos) return window().size();
  return end + (window().substr(end, 2) == "\r\n" ? 2 : 1);
}

bool TextReader::seek(std::uint64_t offset) {
  if (!file_.bytes->seek(offset)) return false;
  base_ = offset;
  begin_ = checked_ = end_ = 0;
  ended_ = false;
  after_seek_ = true;
  return true;
}

std::int64_t TextReader::line_at(std::uint64_t offset) const {
  if (!counted_.text || counted_.text->offset() > offset) {
    counted_ = {std::make_unique<TextReader>(reopened())};
  }
  // It goes by the unchecked bytes, since the offset may be that of one which is not UTF-8.
  TextReader& text = *counted_.text;
  while (text.offset() < offset && (!text.ended_ || text.begin_ != text.end_)) {
    if (text.begin_ == text.end_) text.fill();
    const std::size_t count =
        std::min<std::uint64_t>(text.end_ - text.begin_, offset - text.offset());
    for (const char c : std::string_view(text.data_.get() + text.begin_, count)) {
      if (c == '\r' || (c == '\n' && counted_.previous != '\r')) ++counted_.line;
      counted_.previous = c;
    }
    text.checked_ = text.begin_ += count;
  }
  return counted_.line;
}

std::string TextReader::place(std::uint64_t offset) const {
  return fmt::format("{}, {} {}", label(), is_sheet() ? "row" : "line", line_at(offset));
}

}  // namespace culvert::file
