#pragma once

// Numbers as people write them: "1,234.5", "1.234,5", "1 234", ".5".

#include <optional>
#include <string>
#include <string_view>

namespace culvert::file {

struct NumberReading {
  bool whole = false;  ///< Written as an integer, and within 64 bits.
  /// It has a fraction or a signed exponent, which no identifier has.
  bool fractional = false;
  /// "12E3", "(1)", "NaN" or twenty digits: a number only if others in its column are fractional.
  bool doubtful = false;
  /// Grouped as a telephone number or an IP address would be.
  bool like_code = false;
  /// What a number would lose.
  bool plus = false;
  bool leading_zeros = false;
  bool currency = false;
  bool like_phone = false;  ///< A plus, and many digits.
};

/// Reads `text` with `decimal` ('.' or ',') before the fraction. The other of the two, a space or
/// an apostrophe may group thousands. Sets `json` to the value.
std::optional<NumberReading> read_number(std::string_view text, char decimal, std::string& json);

/// The protocol's spellings of the numbers that JSON lacks.
inline bool is_non_finite(std::string_view text) {
  return text == "NaN" || text == "Infinity" || text == "-Infinity";
}

/// The quick test for the usual case: a short JSON number without an exponent. Returns the count of
/// its digits after the point, or -1 for any other text.
inline int plain_decimals(std::string_view text) {
  constexpr std::size_t safe_digits = 18;
  if (text.starts_with('-')) text.remove_prefix(1);
  if (text.empty() || text.size() > safe_digits) return -1;
  std::size_t point = text.size();
  for (std::size_t i = 0; i < text.size(); ++i) {
    if (static_cast<unsigned char>(text[i] - '0') <= 9) continue;
    if (text[i] != '.' || point != text.size() || i == 0 || i + 1 == point) return -1;
    point = i;
  }
  if (text[0] == '0' && point > 1) return -1;
  return point == text.size() ? 0 : static_cast<int>(text.size() - point - 1);
}

/// The count of a JSON number's digits after the point; -1 if it has an exponent, or is no number.
int decimals_of(std::string_view json);

/// "true" and "false" in any case. With `loosely`, also yes, no, y, n, t, f, 1 and 0.
std::optional<bool> read_boolean(std::string_view text, bool loosely = false);

}  // namespace culvert::file
