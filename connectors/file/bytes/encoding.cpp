#include "connectors/file/bytes/encoding.hpp"

#include <iconv.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view utf8 = "UTF-8";

class ConvertedSource : public ByteSource {
 public:
  ConvertedSource(std::unique_ptr<ByteSource> source, const std::string& encoding)
      : source_(std::move(source)), converter_(open_converter(encoding), iconv_close) {}

  std::size_t read(std::span<char> buffer) override {
    char* out = buffer.data();
    std::size_t room = buffer.size();
    while (true) {
      const bool invalid = left_ > 0 &&
                           iconv(converter_.get(), &next_, &left_, &out, &room) == failure &&
                           errno == EILSEQ;
      if (out != buffer.data()) return buffer.size() - room;
      if (!invalid && read_more()) continue;
      if (left_ == 0) return 0;
      ++next_;
      --left_;
      buffer[0] = '\xFF';
      return 1;
    }
  }

 private:
  static constexpr auto failure = static_cast<std::size_t>(-1);

  static iconv_t open_converter(const std::string& encoding) {
    // After a slash, iconv takes options that drop or replace characters.
    if (encoding.find('/') == std::string::npos) {
      iconv_t converter = iconv_open("UTF-8", encoding.c_str());
      if (reinterpret_cast<std::size_t>(converter) != failure) return converter;
    }
    throw Error(ErrorKind::configuration,
                "there is no encoding '{}'. Set `encoding` to one that `iconv -l` lists, such as "
                "windows-1252 or utf-16le",
                encoding);
  }

  bool read_more() {
    std::copy_n(next_, left_, input_.data());
    next_ = input_.data();
    const std::size_t count = source_->read(std::span(input_).subspan(left_));
    left_ += count;
    return count > 0;
  }

  std::unique_ptr<ByteSource> source_;
  std::unique_ptr<void, int (*)(iconv_t)> converter_;
  std::array<char, 65536> input_;
  char* next_ = input_.data();
  std::size_t left_ = 0;
};

/// The bytes after a byte order mark.
class UnmarkedSource : public ByteSource {
 public:
  UnmarkedSource(std::unique_ptr<ByteSource> source, std::size_t mark_bytes)
      : source_(std::move(source)), mark_bytes_(mark_bytes) {
    std::string mark(mark_bytes, '\0');
    source_->read(mark);
  }

  std::size_t read(std::span<char> buffer) override { return source_->read(buffer); }
  bool seek(std::uint64_t offset) override { return source_->seek(mark_bytes_ + offset); }

 private:
  std::unique_ptr<ByteSource> source_;
  std::size_t mark_bytes_;
};

struct Entry {
  std::string_view key;
  std::string_view meaning;
};

/// UTF-32LE comes first because its mark starts like UTF-16LE's.
constexpr std::array<Entry, 5> byte_order_marks{{{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                 {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                 {"\xFF\xFE", "UTF-16LE"},
                                                 {"\xFE\xFF", "UTF-16BE"},
                                                 {"\xEF\xBB\xBF", utf8}}};

/// Under these names Windows writes more characters than the standards have, and iconv keeps to
/// the standards.
constexpr std::array<Entry, 16> everyday_names{{{"", utf8},
                                                {"utf8", utf8},
                                                {"utf8sig", utf8},
                                                {"shiftjis", "CP932"},
                                                {"sjis", "CP932"},
                                                {"mskanji", "CP932"},

                                                {"euckr", "CP949"},
                                                {"ksc56011987", "CP949"},
                                                {"gb2312", "GBK"},
                                                {"euccn", "GBK"},
                                                {"latin1", "windows-1252"},
                                                {"iso88591", "windows-1252"},
                                                {"latin5", "windows-1254"},
                                                {"iso88599", "windows-1254"},
                                                {"tis620", "windows-874"},
                                                {"iso885911", "windows-874"}}};

constexpr std::array<Entry, 11> other_formats{{
    {"PK\x03\x04",
     "a ZIP archive or a workbook that is damaged or cut short, or is itself packed. Fetch or "
     "unpack it"},
    {"\xD0\xCF\x11\xE0",
     "an encrypted workbook, or one in the old .xls format. Save it as .xlsx, without a password"},
    {"PAR1\x15",
     "a Parquet file. Read it, or its folder, as lake:PATH, with `format: parquet` if it has no "
     "such extension"},
    {"SQLite format 3\0"sv, "a SQLite database. Read it as sqlite:PATH"},
    {"#!/", "a script. To run it as a connector, write command:PATH"},
    {"\177ELF", "a program. To run it as a connector, write command:PATH"},
    {"%PDF-", "a PDF document. Export the data as CSV or JSON"},
    {"<?xml", "an XML document. Export the data as CSV or JSON"},
    {"<!DOCTYPE", "a web page. Check the address that it was fetched from"},
    {"<!doctype", "a web page. Check the address that it was fetched from"},
    {"<html", "a web page. Check the address that it was fetched from"},
}};

std::string iconv_name(const std::string& encoding) {
  const std::string name = replace_all(replace_all(ascii_lower(encoding), "-", ""), "_", "");
  const auto* const found = std::ranges::find(everyday_names, name, &Entry::key);
  return found == everyday_names.end() ? encoding : std::string(found->meaning);
}

void require_text(const std::string& label, std::string_view head, bool expects_utf8) {
  for (const Entry& format : other_formats) {
    if (trim(head).starts_with(format.key)) {
      throw Error(ErrorKind::configuration, "{} is {}", label, format.meaning);
    }
  }
  // Zero bytes are valid UTF-8, so nothing later would refuse them.
  if (expects_utf8 && std::ranges::count(head, '\0') * 4 > std::ssize(head)) {
    throw Error(ErrorKind::configuration,
                "{} is not UTF-8 text: it is full of zero bytes. If it is UTF-16, set `encoding: "
                "utf-16le` or utf-16be. If it is an archive, unpack it",
                label);
  }
}

}  // namespace

OpenedText open_text(const Content& content, const std::string& encoding) {
  if (content.is_sheet) return {content.open(), std::string(utf8)};
  OpenedText text{content.open(), iconv_name(encoding)};
  std::string head(512, '\0');
  head.resize(text.bytes->read(head));
  if (!text.bytes->seek(0)) text.bytes = content.open();

  const auto* const mark = std::ranges::find_if(
      byte_order_marks, [&](const Entry& known) { return head.starts_with(known.key); });
  text.byte_order_mark = mark != byte_order_marks.end();
  if (text.byte_order_mark) {
    text.encoding = mark->meaning;
    text.bytes = std::make_unique<UnmarkedSource>(std::move(text.bytes), mark->key.size());
    head.erase(0, mark->key.size());
  }
  require_text(content.label, head, text.encoding == utf8);
  if (text.encoding != utf8) {
    text.bytes = std::make_unique<ConvertedSource>(std::move(text.bytes), text.encoding);
  }
  return text;
}

}  // namespace culvert::file
