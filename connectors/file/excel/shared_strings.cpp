#include "connectors/file/excel/shared_strings.hpp"

#include <unistd.h>

#include <charconv>

#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::size_t max_bytes_in_memory = std::size_t{32} << 20;
constexpr std::size_t max_text_bytes = std::size_t{4} << 20;

}  // namespace

void RichText::open(std::string_view element) {
  in_text_ = element == "t" && !in_reading_aid_;
  if (element == "rPh") in_reading_aid_ = true;
}

void RichText::close(std::string_view element) {
  in_text_ = false;
  if (element == "rPh") in_reading_aid_ = false;
}

void RichText::add(std::string_view piece) {
  if (in_text_) text_ += piece;
  if (text_.size() > max_text_bytes) throw damaged_workbook("a cell", "it is far too long");
}

void RichText::take(std::string& text) {
  text.swap(text_);
  text_.clear();
  unescape_cell_text(text);
}

void unescape_cell_text(std::string& text) {
  constexpr std::size_t escape_size = sizeof "_x000D_" - 1;
  if (text.find("_x") == std::string::npos) return;
  std::string plain;
  for (std::string_view rest = text; !rest.empty();) {
    unsigned code = 0;
    const bool escape = rest.size() >= escape_size && rest.starts_with("_x") && rest[6] == '_' &&
                        std::from_chars(&rest[2], &rest[6], code, 16).ptr == &rest[6] &&
                        (code < 0xD800 || code > 0xDFFF);
    if (escape) {
      append_utf8(plain, code);
    } else {
      plain += rest[0];
    }
    rest.remove_prefix(escape ? escape_size : 1);
  }
  text = std::move(plain);
}

SharedStrings::SharedStrings(const Content& part) {
  struct Collector : XmlReader::Handler {
    SharedStrings* strings = nullptr;
    RichText runs;
    std::string whole;

    void open(const XmlElement& element) override { runs.open(element.name); }
    void text(std::string_view piece) override { runs.add(piece); }
    void close(std::string_view name) override {
      runs.close(name);
      if (name != "si") return;
      runs.take(whole);
      strings->add(whole);
    }
  } collector;
  collector.strings = this;
  for (XmlReader reader(part, collector); reader.advance();) {
  }
  if (rest_ && std::fflush(rest_.get()) != 0) throw errno_error("cannot write a temporary file");
}

void SharedStrings::add(const std::string& text) {
  ends_.push_back((ends_.empty() ? 0 : ends_.back()) + text.size());
  if (ends_.back() <= max_bytes_in_memory) {
    first_ += text;
    return;
  }
  if (!rest_) rest_.reset(std::tmpfile());
  if (!rest_ || std::fwrite(text.data(), 1, text.size(), rest_.get()) != text.size()) {
    throw errno_error("cannot write a temporary file");
  }
}

bool SharedStrings::get(std::size_t index, std::string& text) const {
  if (index >= ends_.size()) return false;
  const std::uint64_t start = index == 0 ? 0 : ends_[index - 1];
  const std::size_t size = ends_[index] - start;
  if (ends_[index] <= first_.size()) {
    text.assign(first_, start, size);
    return true;
  }
  text.resize(size);
  const auto offset = static_cast<off_t>(start - first_.size());
  if (::pread(fileno(rest_.get()), text.data(), size, offset) == std::ssize(text)) return true;
  throw errno_error("cannot read a temporary file");
}

}  // namespace culvert::file
