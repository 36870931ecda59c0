#include "connectors/shared/normalize/names.hpp"

#include <algorithm>
#include <clocale>
#include <cwctype>

#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

constexpr std::size_t suffix_digits = 6;

bool is_word_character(char c) {
  return is_digit(c) || c == '_' || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
}

/// The lower-case form of a letter or digit of any script, or "_".
char32_t folded(char32_t code_point) {
  auto* const unicode = unicode_locale();
  return iswalnum_l(code_point, unicode) != 0 ? towlower_l(code_point, unicode) : U'_';
}

/// With "_" for what the database forbids.
std::string permitted(std::string name, const DatabaseTraits& database) {
  if (!database.narrow_names) return name;
  constexpr std::size_t beyond_ffff = 4;
  for (std::size_t at = 0; at < name.size(); ++at) {
    if (utf8_character_size(std::string_view(name).substr(at)) == beyond_ffff) {
      name.replace(at, beyond_ffff, "_");
    }
  }
  if (!name.empty() && trim({&name.back(), 1}).empty()) name.back() = '_';
  return name;
}

std::string with_suffix(std::string_view name, std::string_view identity, std::size_t max_bytes) {
  return std::string(utf8_prefix(name, max_bytes - suffix_digits - 1)) + '_' +
         md5_hex(identity).substr(0, suffix_digits);
}

}  // namespace

std::string table_name_for(std::string_view name, const DatabaseTraits& database) {
  std::string result;
  while (!name.empty()) {
    const std::size_t size = utf8_character_size(name);
    if (size > 1) {
      append_utf8(result, folded(decode_utf8(name.substr(0, size))));
    } else {
      result += is_word_character(name[0]) ? name[0] : '_';
    }
    name.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return permitted(ascii_lower(result), database);
}

std::string column_name_for(std::string_view field, const DatabaseTraits& database) {
  if (std::ranges::all_of(field, is_word_character)) return ascii_lower(field);
  std::string name;
  append_storable_text(name, field);
  return permitted(std::move(name), database);
}

std::string shortened(std::string_view name, std::size_t max_bytes) {
  return name.size() <= max_bytes ? std::string(name) : with_suffix(name, name, max_bytes);
}

void NamePool::reserve(std::string_view name) { taken_.insert(fold_(name)); }

bool NamePool::is_taken(std::string_view name) const { return taken_.contains(fold_(name)); }

std::string NamePool::take(std::string_view wanted, std::string_view identity) {
  std::string name(wanted);
  for (std::string seed(identity); name.empty() || name.size() > max_bytes_ || is_taken(name);
       seed += '+') {
    name = with_suffix(wanted, seed, max_bytes_);
  }
  reserve(name);
  return name;
}

}  // namespace culvert
