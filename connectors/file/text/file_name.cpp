#include "connectors/file/text/file_name.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "protocol/enum_names.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr EnumNames<Format, 4> formats{{"csv", "tsv", "jsonl", "json"}};
constexpr std::array<std::string_view, 5> packings{"gz", "zst", "bz2", "xz", "zip"};

}  // namespace

std::string_view to_string(Format format) { return formats[format]; }
std::optional<Format> parse_format(std::string_view name) { return formats.find(name); }

FileName::FileName(const std::string& path) : stem(path.substr(path.rfind('/') + 1)) {
  const auto take_extension = [&] {
    const std::size_t dot = stem.rfind('.');
    if (dot == std::string::npos || dot == 0) return std::string();
    std::string taken = ascii_lower(stem.substr(dot + 1));
    stem.resize(dot);
    return taken;
  };
  extension = take_extension();
  if (std::ranges::count(packings, extension) > 0) {
    packing = std::exchange(extension, take_extension());
  }
}

std::optional<Format> FileName::format() const {
  if (extension == "ndjson") return Format::jsonl;
  if (extension == "tab") return Format::tsv;
  if (extension == "psv") return Format::csv;
  return parse_format(extension);
}

}  // namespace culvert::file
