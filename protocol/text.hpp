#pragma once

#include <clocale>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

namespace culvert {

inline constexpr std::string_view replacement_character = "\xEF\xBF\xBD";

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

/// The size of the well-formed UTF-8 character that starts `text`, or 0.
std::size_t utf8_character_size(std::string_view text);
/// The code point of one well-formed character.
char32_t decode_utf8(std::string_view character);
void append_utf8(std::string& out, char32_t code_point);
bool is_valid_utf8(std::string_view text);

/// Appends `text` with U+FFFD in place of what databases cannot hold: NUL, lone surrogates and
/// bytes that are not UTF-8. Returns whether anything was replaced.
bool append_storable_text(std::string& out, std::string_view text);

/// At most `max_bytes` from the start, ending between characters.
std::string_view utf8_prefix(std::string_view text, std::size_t max_bytes);
/// `text`, or its start and "..." if it is too long for a message.
std::string abbreviated(std::string_view text, std::size_t max_bytes = 80);

std::string_view trim(std::string_view text);
std::string ascii_lower(std::string_view text);
/// Classifies characters alike on every machine, whatever the user's locale. Stored table names
/// depend on it, so if the system lacks it this throws a configuration Error.
locale_t unicode_locale();
/// Lower case in any script, for comparing names. Bytes that are not UTF-8 stay.
std::string fold_case(std::string_view text);
std::vector<std::string> split(std::string_view text, char separator);
std::string join(const std::vector<std::string>& parts, std::string_view separator);
/// "a, b, c and 7 more": as many as suit a message.
std::string some_of(const std::vector<std::string>& names);
/// "a, b or c".
std::string one_of(std::vector<std::string> choices);
std::string replace_all(std::string_view text, std::string_view from, std::string_view to);
/// Appends two lower-case digits for each byte.
void append_hex(std::string& out, std::string_view bytes);

/// How many bytes must be added, removed or replaced.
std::size_t edit_distance(std::string_view from, std::string_view to);
/// " Did you mean 'x'?" for a candidate near to `word`; otherwise what there is to choose from.
std::string did_you_mean(std::string_view word, const std::vector<std::string>& candidates);

}  // namespace culvert
