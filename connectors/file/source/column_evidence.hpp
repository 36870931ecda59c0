#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "connectors/file/source/settings.hpp"
#include "connectors/file/source/tally.hpp"
#include "protocol/schema.hpp"

namespace culvert::file {

/// How to read a CSV column.
struct ColumnFormat {
  ValueType type = ValueType::text;
  /// Numbers have a decimal comma, or dates start with the month.
  bool alternative = false;

  char decimal() const { return alternative ? ',' : '.'; }
  DateOrder order() const { return alternative ? DateOrder::month_first : DateOrder::day_first; }

  /// The catalog's name for the spelling, such as "decimal_comma"; empty if the type has but one.
  std::string_view spelling() const;
  /// Empty if `spelling` is not one of the type's.
  static std::optional<ColumnFormat> from_spelling(ValueType type, std::string_view spelling);
};

/// A date by `date_format`, or else in any spelling that `order` allows.
std::optional<Temporal> read_date(std::string_view text, DateOrder order, const Settings& settings);

/// What the values of a CSV column have shown about its type. The order in which they are seen and
/// merged makes no difference to it.
class ColumnEvidence {
 public:
  /// What else is known when the values fit both spellings.
  struct Context {
    std::optional<ColumnFormat> earlier;  ///< From the catalog.
    bool decimal_commas = false;          ///< Other columns or the delimiter suggest them.
    /// Its stored values are as they were written, and a spelling that is not plain would change.
    bool stored_as_text = false;
  };

  struct Verdict {
    ColumnFormat format;
    std::string doubt;  ///< Why it is text although it looks typed, with the remedy.
    bool blames_strays = false;
  };

  /// With a `declared` type only the spelling is in question, and other values are passed over.
  ColumnEvidence(const Settings& settings, std::optional<ValueType> declared);

  /// Whether no value can change the verdict.
  bool settled() const { return kinds_ == 0 && has_values(); }
  /// `offset` is that of the cell's row.
  void observe(const Cell& cell, std::uint64_t offset);
  void merge(const ColumnEvidence& other);

  bool has_values() const { return values_ > 0; }
  /// The values of no type, while they are so few that they may be mistakes. Failing those, the
  /// cells that are marked as text.
  const Tally& strays() const { return strays_.count > 0 ? strays_ : literals_; }
  /// Whether the values leave no doubt that this is their decimal mark.
  bool shows_decimal(char mark) const;
  Verdict verdict(const Context& context) const;
  /// Whether some number's fraction ends in a zero.
  bool has_padding(const ColumnFormat& format) const {
    return padded_[format.alternative ? 1 : 0] != 0;
  }
  /// Whether two values may differ only in such zeros, as 1.1 and 1.10 do.
  bool may_have_twins(const ColumnFormat& format) const;
  /// Whether some value is not written as JSON has it.
  bool is_respelled() const { return saw(respelled); }

  /// For a sheet, whose numbers have a known mark.
  void fix_decimal(char mark) { number_spellings_ = mark == '.' ? usual : alternative; }
  std::optional<ValueType> declared() const { return declared_; }

  /// For the next run to carry on from.
  Json to_json() const;
  ColumnEvidence(const Settings& settings, const Json& saved);

 private:
  using Bits = unsigned;
  enum Kind : Bits { boolean = 1, number = 2, date = 4 };
  /// Sets of spellings.
  static constexpr Bits usual = 1;
  static constexpr Bits alternative = 2;
  static constexpr Bits both = usual | alternative;
  /// What some value was. The first three count in the usual spelling, and doubled in the other.
  enum Seen : Bits {
    fraction = 1U << 0,
    doubtful = 1U << 2,
    unlike_code = 1U << 4,
    leading_zeros = 1U << 6,  ///< "00501"
    either_number = 1U << 7,  ///< "1,234" or "1.234"
    unlike_json = 1U << 8,    ///< "1,234"
    either_date = 1U << 9,
    short_year = 1U << 10,
    price_with_comma = 1U << 11,  ///< "3,50 €"
    price = 1U << 12,
    plus = 1U << 13,
    minus = 1U << 14,
    respelled = 1U << 15,
    date_with_units = 1U << 16,
    typed_as_text = 1U << 17,  ///< It fits a type, but its cell is `literal`.
    typed_as_value = 1U << 18,
  };

  template <typename Self>
  static auto all_bits(Self& self) {
    return std::array{
        &self.kinds_,     &self.number_spellings_, &self.date_spellings_, &self.date_types_,
        &self.seen_,      &self.placeholders_,     &self.decimals_[0],    &self.decimals_[1],
        &self.padded_[0], &self.padded_[1]};
  }

  bool observe_usual(std::string_view text);
  bool observe_unusual(std::string_view text, std::uint64_t offset);
  void observe_digits(std::string_view json, int decimals, std::size_t spelling);
  bool observe_number(std::string_view text);
  bool observe_date(std::string_view text);
  bool saw(Bits seen) const { return (seen_ & seen) != 0; }
  Verdict number_verdict(const Context& context) const;
  Verdict date_verdict(const Context& context) const;

  const Settings* settings_;
  std::optional<ValueType> declared_;
  Bits kinds_ = boolean | number | date;  ///< What every value could be.
  Bits number_spellings_ = both;
  Bits date_spellings_ = both;
  Bits date_types_ = 0;  ///< One bit for each ValueType.
  Bits seen_ = 0;
  Bits placeholders_ = 0;  ///< One bit for each word such as "N/A".
  /// For each spelling, one bit for each count of decimals: of all numbers, and of those whose
  /// fraction ends in a zero.
  std::array<Bits, 2> decimals_{};
  std::array<Bits, 2> padded_{};
  std::int64_t values_ = 0;
  Tally strays_;
  Tally literals_;
  std::array<std::string, 2> scratch_;
};

}  // namespace culvert::file
