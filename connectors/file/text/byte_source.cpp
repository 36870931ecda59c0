#include "connectors/file/text/byte_source.hpp"

#include <fcntl.h>
#include <iconv.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>

#include <zlib.h>

#include "protocol/error.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::file {
namespace {

using namespace std::string_view_literals;

constexpr std::string_view utf8 = "UTF-8";

class PlainSource : public ByteSource {
 public:
  PlainSource(const std::string& path, std::size_t skipped)
      : path_(path), file_(FileDescriptor::open(path, O_RDONLY)), skipped_(skipped) {
    PlainSource::seek(0);
  }

  std::size_t read(std::span<char> buffer) override {
    return read_some(file_.get(), buffer, path_);
  }

  bool seek(std::uint64_t offset) override {
    if (::lseek(file_.get(), static_cast<off_t>(skipped_ + offset), SEEK_SET) >= 0) return true;
    throw errno_error("cannot read " + path_);
  }

 private:
  std::string path_;
  FileDescriptor file_;
  std::size_t skipped_;
};

class GzipSource : public ByteSource {
 public:
  GzipSource(const std::string& path, std::size_t skipped)
      : path_(path), file_(gzopen(path.c_str(), "rbe"), gzclose) {
    if (!file_) throw errno_error("cannot open " + path, ErrorKind::configuration);
    gzbuffer(file_.get(), 64U << 10);
    while (skipped-- > 0) gzgetc(file_.get());
  }

  std::size_t read(std::span<char> buffer) override {
    const int count = gzread(file_.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_OK) return static_cast<std::size_t>(count);
    if (status == Z_ERRNO) throw errno_error("cannot read " + path_);
    throw Error(ErrorKind::data, "{}: the gzip data is {}. Fetch or compress the file again", path_,
                status == Z_BUF_ERROR ? "cut short" : "damaged");
  }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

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

struct Signature {
  std::string_view start;
  std::string_view meaning;
};

/// UTF-32LE comes first because its mark starts like UTF-16LE's.
constexpr std::array<Signature, 5> byte_order_marks{{{"\xFF\xFE\0\0"sv, "UTF-32LE"},
                                                     {"\0\0\xFE\xFF"sv, "UTF-32BE"},
                                                     {"\xFF\xFE", "UTF-16LE"},
                                                     {"\xFE\xFF", "UTF-16BE"},
                                                     {"\xEF\xBB\xBF", utf8}}};

constexpr std::array<Signature, 14> other_formats{{
    {"PK\x03\x04",
     "an Excel workbook or another ZIP archive. Save or unpack it as CSV, or read a workbook with "
     "the connector pypi:airbyte-source-file (format: excel)"},
    {"\xD0\xCF\x11\xE0",
     "an Excel workbook. Save it as CSV, or read it with the connector pypi:airbyte-source-file "
     "(format: excel)"},
    {"PAR1\x15",
     "a Parquet file. Read it with the connector pypi:airbyte-source-file (format: parquet)"},
    {"SQLite format 3\0"sv, "a SQLite database. Read it as sqlite:PATH"},
    {"BZh91AY", "compressed with bzip2. Unpack it, or pipe `bzcat` into `culvert copy -`"},
    {"\xFD\x37zXZ", "compressed with xz. Unpack it, or pipe `xzcat` into `culvert copy -`"},
    {"\x28\xB5\x2F\xFD",
     "compressed with zstd. Unpack it, or pipe `zstdcat` into `culvert copy -`"},
    {"#!/", "a script. To run it as a connector, write command:PATH"},
    {"\177ELF", "a program. To run it as a connector, write command:PATH"},
    {"%PDF-", "a PDF document. Export the data as CSV or JSON"},
    {"<?xml", "an XML document. Export the data as CSV or JSON"},
    {"<!DOCTYPE", "a web page. Check the address that it was fetched from"},
    {"<!doctype", "a web page. Check the address that it was fetched from"},
    {"<html", "a web page. Check the address that it was fetched from"},
}};

std::string head_of(ByteSource&& source) {
  std::string head(512, '\0');
  head.resize(source.read(head));
  return head;
}

void require_text(const std::string& path, std::string_view head, bool expects_utf8) {
  for (const Signature& format : other_formats) {
    if (trim(head).starts_with(format.start)) {
      throw Error(ErrorKind::configuration, "{} is {}", path, format.meaning);
    }
  }
  if (expects_utf8 && std::ranges::count(head, '\0') * 4 > std::ssize(head)) {
    throw Error(ErrorKind::configuration,
                "{} is not UTF-8 text: it is full of zero bytes. If it is UTF-16, set `encoding: "
                "{}`",
                path, head[0] == '\0' ? "utf-16be" : "utf-16le");
  }
}

bool names_utf8(const std::string& encoding) {
  const std::string name = replace_all(replace_all(ascii_lower(encoding), "-", ""), "_", "");
  return name.empty() || name == "utf8" || name == "utf8sig";
}

}  // namespace

OpenedFile open_bytes(const std::string& path, const std::string& encoding) {
  std::string head = head_of(PlainSource(path, 0));
  const bool gzip = head.starts_with("\x1F\x8B");
  if (gzip) head = head_of(GzipSource(path, 0));

  OpenedFile file{.encoding = names_utf8(encoding) ? std::string(utf8) : encoding};
  const auto* mark = std::ranges::find_if(
      byte_order_marks, [&](const Signature& known) { return head.starts_with(known.start); });
  file.byte_order_mark = mark != byte_order_marks.end();
  if (file.byte_order_mark) file.encoding = mark->meaning;
  const std::size_t skipped = file.byte_order_mark ? mark->start.size() : 0;
  require_text(path, std::string_view(head).substr(skipped), file.encoding == utf8);

  if (gzip) {
    file.bytes = std::make_unique<GzipSource>(path, skipped);
  } else {
    file.bytes = std::make_unique<PlainSource>(path, skipped);
  }
  if (file.encoding != utf8) {
    file.bytes = std::make_unique<ConvertedSource>(std::move(file.bytes), file.encoding);
  }
  return file;
}

}  // namespace culvert::file
