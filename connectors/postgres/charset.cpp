#include "connectors/postgres/charset.hpp"

#include <cstdint>
#include <utility>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::postgres {
namespace {

std::string iconv_name(const std::string& name) {
  if (name == "SJIS") return "CP932";
  return name.starts_with("WIN") ? "CP" + name.substr(3) : replace_all(name, "_", "-");
}

std::string convert(iconv_t converter, std::string_view text) {
  constexpr std::size_t max_bytes_per_byte = 4;
  std::string result(text.size() * max_bytes_per_byte, '\0');
  char* in = const_cast<char*>(text.data());
  char* out = result.data();
  std::size_t unread = text.size();
  std::size_t room = result.size();
  // The second call flushes a letter that waits for a combining mark.
  iconv(converter, &in, &unread, &out, &room);
  iconv(converter, nullptr, nullptr, &out, &room);
  return unread == 0 ? result.substr(0, result.size() - room) : std::string(text);
}

}  // namespace

Charset::Charset(std::string name)
    : name_(std::move(name)),
      decoder_(open("UTF-8", iconv_name(name_))),
      encoder_(open(iconv_name(name_), "UTF-8")) {}

Charset::Converter Charset::open(const std::string& to, const std::string& from) const {
  iconv_t converter = iconv_open(to.c_str(), from.c_str());
  if (reinterpret_cast<std::intptr_t>(converter) == -1) {
    throw Error(ErrorKind::configuration,
                "this machine cannot read the client_encoding {}. Name another", name_);
  }
  return {converter, iconv_close};
}

std::string Charset::to_utf8(std::string_view text) const { return convert(decoder_.get(), text); }

std::string Charset::from_utf8(std::string_view text) const {
  return convert(encoder_.get(), text);
}

}  // namespace culvert::postgres
