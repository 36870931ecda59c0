#include "connectors/file/source/column_evidence.hpp"

#include <algorithm>
#include <bit>

#include "connectors/file/text/numbers.hpp"
#include "connectors/file/text/placeholders.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

/// A column with more values of no type than this is plainly text, and is not looked at further.
constexpr std::int64_t max_strays = 20;

constexpr bool is_numeric(ValueType type) {
  return type == ValueType::integer || type == ValueType::number;
}

constexpr unsigned bit_of(ValueType type) { return 1U << static_cast<unsigned>(type); }

}  // namespace

std::string_view ColumnFormat::spelling() const {
  if (is_numeric(type)) return alternative ? "decimal_comma" : "decimal_point";
  if (has_date(type)) return alternative ? "month_first" : "day_first";
  return "";
}

std::optional<ColumnFormat> ColumnFormat::from_spelling(ValueType type, std::string_view spelling) {
  for (const ColumnFormat format : {ColumnFormat{type, false}, ColumnFormat{type, true}}) {
    if (format.spelling().empty() || format.spelling() == spelling) return format;
  }
  return std::nullopt;
}

std::optional<Temporal> read_date(std::string_view text, DateOrder order,
                                  const Settings& settings) {
  return settings.date_format ? settings.date_format->read(text, order) : read_date(text, order);
}

ColumnEvidence::ColumnEvidence(const Settings& settings, std::optional<ValueType> declared)
    : settings_(&settings), declared_(declared) {
  if (declared) kinds_ = is_numeric(*declared) ? number : has_date(*declared) ? date : Bits{0};
  if (settings.decimal) fix_decimal(*settings.decimal);
}

ColumnEvidence::ColumnEvidence(const Settings& settings, const Json& saved)
    : settings_(&settings),
      declared_(parse_value_type(saved["declared"].text())),
      values_(saved["values"].integer().value_or(0)),
      strays_{saved["strays"].integer().value_or(0)} {
  auto item = saved["bits"].items().begin();
  for (Bits* bits : all_bits(*this)) {
    if (item != saved["bits"].items().end())
      *bits = static_cast<Bits>(item++->integer().value_or(0));
  }
}

Json ColumnEvidence::to_json() const {
  Json json = Json::object({{"values", values_}, {"strays", strays_.count}});
  for (const Bits* bits : all_bits(*this)) json.at("bits").push_back(*bits);
  if (declared_) json.set("declared", to_string(*declared_));
  return json;
}

void ColumnEvidence::observe(const Cell& cell, std::uint64_t offset) {
  if (settings_->is_null(cell)) return;
  if (observe_usual(cell.text)) {
    ++values_;
  } else if (!observe_unusual(unpadded(cell.text), offset)) {
    return;
  }
  seen_ |= cell.literal ? typed_as_text : typed_as_value;
  if (cell.literal) literals_.add(offset);
}

inline void ColumnEvidence::observe_digits(std::string_view json, int decimals,
                                           std::size_t spelling) {
  const Bits bit = 1U << std::min(decimals, 31);
  decimals_[spelling] |= bit;
  padded_[spelling] |= json.back() == '0' ? bit & ~1U : 0;
  seen_ |= json[0] == '-' ? minus : Bits{0};
}

/// The quick way, for a plainly spelt value of the one kind that is left.
inline bool ColumnEvidence::observe_usual(std::string_view text) {
  switch (kinds_) {
    case number: {
      const int decimals = plain_decimals(text);
      if (decimals < 0 || (decimals > 0 && (number_spellings_ != usual || !saw(fraction))))
        return false;
      if (decimals == 0) seen_ |= unlike_code * both;
      observe_digits(text, decimals, 0);
      return true;
    }
    case date: return !settings_->date_format && (date_types_ & bit_of(plain_date_type(text))) != 0;
    case boolean: return text == "true" || text == "false";
    default: return false;
  }
}

/// Returns whether the text is of a type that the column can still have.
bool ColumnEvidence::observe_unusual(std::string_view text, std::uint64_t offset) {
  if (text.empty()) return false;
  ++values_;
  Bits fitting = 0;
  if ((kinds_ & boolean) != 0 && read_boolean(text)) fitting |= boolean;
  if ((kinds_ & number) != 0 && observe_number(text)) fitting |= number;
  if ((kinds_ & date) != 0 && observe_date(text)) fitting |= date;
  if (declared_) return false;
  if (fitting != 0) {
    kinds_ &= fitting;
  } else if (const auto* word = std::ranges::find(placeholders, text); word != placeholders.end()) {
    placeholders_ |= 1U << (word - placeholders.begin());
  } else {
    strays_.add(offset);
    if (strays_.count > max_strays || saw(leading_zeros)) kinds_ = 0;
  }
  return fitting != 0;
}

bool ColumnEvidence::observe_number(std::string_view text) {
  Bits fitting = 0;
  Bits priced = 0;
  for (const Bits spelling : {usual, alternative}) {
    const auto reading = read_number(text, spelling == usual ? '.' : ',', scratch_[spelling - 1]);
    if (!reading) continue;
    if (reading->leading_zeros) seen_ |= leading_zeros;
    if (reading->currency) priced |= spelling;
    if ((reading->leading_zeros || reading->like_phone) && !declared_) continue;
    fitting |= spelling;
    const std::string& json = scratch_[spelling - 1];
    if (const int decimals = decimals_of(json); decimals >= 0)
      observe_digits(json, decimals, spelling - 1);
    if (json != text) seen_ |= respelled;
    if (reading->plus) seen_ |= plus;
    if (reading->fractional) seen_ |= fraction * spelling;
    if (reading->doubtful) seen_ |= doubtful * spelling;
    if (!reading->like_code) seen_ |= unlike_code * spelling;
  }
  if (priced != 0) seen_ |= price;
  if (priced == alternative) seen_ |= price_with_comma;
  if (fitting == 0) return false;
  if (fitting == both && scratch_[0] != scratch_[1]) {
    seen_ |= either_number;
    if (scratch_[0] != text) seen_ |= unlike_json;
  }
  number_spellings_ &= fitting;
  return true;
}

bool ColumnEvidence::observe_date(std::string_view text) {
  if (is_infinite_date(text)) return true;
  const auto day_first = read_date(text, DateOrder::day_first, *settings_);
  const auto month_first = read_date(text, DateOrder::month_first, *settings_);
  if (!day_first && !month_first && !is_date_with_short_year(text)) return false;
  if (!saw(respelled) && !parse_temporal(text)) seen_ |= respelled;
  if (!day_first && !month_first) {
    seen_ |= short_year;
    return true;
  }
  if (!saw(date_with_units) && !settings_->date_format && read_date_with_units(text))
    seen_ |= date_with_units;
  if (!day_first) date_spellings_ &= alternative;
  if (!month_first) date_spellings_ &= usual;
  if (day_first && month_first && day_first->days != month_first->days) seen_ |= either_date;
  date_types_ |= bit_of(type_of(day_first ? *day_first : *month_first));
  return true;
}

void ColumnEvidence::merge(const ColumnEvidence& other) {
  kinds_ &= other.kinds_;
  number_spellings_ &= other.number_spellings_;
  date_spellings_ &= other.date_spellings_;
  date_types_ |= other.date_types_;
  seen_ |= other.seen_;
  placeholders_ |= other.placeholders_;
  for (const std::size_t spelling : {0U, 1U}) {
    decimals_[spelling] |= other.decimals_[spelling];
    padded_[spelling] |= other.padded_[spelling];
  }
  values_ += other.values_;
  strays_.merge(other.strays_);
  literals_.merge(other.literals_);
  if (strays_.count > max_strays) kinds_ = 0;
}

bool ColumnEvidence::shows_decimal(char mark) const {
  const Bits spelling = mark == '.' ? usual : alternative;
  if (saw(typed_as_text)) return false;
  if (spelling == alternative && saw(price_with_comma)) return true;
  return kinds_ == number && strays_.count == 0 && number_spellings_ == spelling &&
         saw(fraction * spelling);
}

bool ColumnEvidence::may_have_twins(const ColumnFormat& format) const {
  const std::size_t spelling = format.alternative ? 1 : 0;
  // Plain integers are noted under the usual spelling alone.
  const Bits decimals = decimals_[spelling] | (decimals_[0] & 1U);
  return std::countr_zero(decimals) + 1 < static_cast<int>(std::bit_width(padded_[spelling]));
}

ColumnEvidence::Verdict ColumnEvidence::verdict(const Context& context) const {
  const bool has_text_cells = saw(typed_as_text) && !declared_;
  if (has_text_cells && !saw(typed_as_value | respelled)) return {};
  Verdict verdict;
  if ((kinds_ & date) != 0 && (declared_ || date_types_ != 0 || saw(short_year))) {
    verdict = date_verdict(context);
  } else if (kinds_ == number) {
    verdict = number_verdict(context);
  } else if (kinds_ == boolean) {
    verdict.format.type = ValueType::boolean;
  }
  if (declared_) verdict.format.type = *declared_;
  if (strays_.count > 0) {
    if (verdict.format.type == ValueType::text || strays_.count * 4 > values_) return {};
    return {.doubt = fmt::format("all but {} of its values are of type {}. Correct the rest, or "
                                 "set `skip_footer`, `null_values` or `types`",
                                 strays_.count, to_string(verdict.format.type)),
            .blames_strays = true};
  }
  if (has_text_cells && verdict.format.type != ValueType::text) {
    return {
        .doubt = fmt::format(
            "it would be of type {} but for cells that are marked as text. Set its type in `types`",
            to_string(verdict.format.type)),
        .blames_strays = true};
  }
  if (placeholders_ == 0 || verdict.format.type == ValueType::text) return verdict;

  Json words = Json::array();
  for (std::size_t i = 0; i < placeholders.size(); ++i) {
    if ((placeholders_ >> i & 1U) != 0) words.push_back(placeholders[i]);
  }
  return {.doubt = fmt::format("it would be of type {} but for placeholders. If they mean NULL, "
                               "set `null_values: {}`",
                               to_string(verdict.format.type), words.dump())};
}

ColumnEvidence::Verdict ColumnEvidence::number_verdict(const Context& context) const {
  if (!declared_ && saw(price)) {
    return {.doubt =
                "its numbers have a currency sign. Set its type in `types`: number drops the sign, "
                "and text keeps it"};
  }
  // With no minus among them, a plus may start a dialling code.
  if (!declared_ && saw(plus) && (!saw(minus) || context.stored_as_text)) {
    if (!saw(minus | fraction * both)) return {};
    return {.doubt =
                "its numbers have a plus sign. Set its type in `types`: number drops the sign, and "
                "text keeps it"};
  }
  Bits spelling = number_spellings_;
  if (spelling == 0 && settings_->decimal && declared_) {
    spelling = *settings_->decimal == '.' ? usual : alternative;
  } else if (spelling == 0) {
    return {.doubt =
                "its numbers do not all have the same decimal mark. Set `decimal`, and its "
                "type in `types`"};
  } else if (spelling == both && context.earlier) {
    spelling = context.earlier->alternative ? alternative : usual;
  } else if (spelling == both) {
    // "1.234" is what any program writes, unless the file shows signs of decimal commas.
    const bool json = !saw(unlike_json) && !context.decimal_commas;
    if (!saw(either_number) || json) {
      spelling = usual;
    } else {
      return {.doubt =
                  "the mark in its numbers could group thousands or start a fraction, as in "
                  "1,234 or 1.234. Set `decimal` to \".\" or \",\""};
    }
  }
  const bool fractional = saw(fraction * spelling);
  const bool codes = !saw(unlike_code * spelling) || (saw(doubtful * spelling) && !fractional);
  if (codes && !declared_) return {};
  return {{fractional ? ValueType::number : ValueType::integer, spelling == alternative}};
}

ColumnEvidence::Verdict ColumnEvidence::date_verdict(const Context& context) const {
  if (saw(short_year) && !(declared_ && settings_->date_format)) {
    return {.doubt = "its dates have two-digit years. Set `date_format`, such as DD/MM/YY"};
  }
  if (saw(date_with_units) && context.stored_as_text && !declared_) {
    return {.doubt = "its dates are stored as they were written. Set its type in `types`"};
  }
  if (date_spellings_ == 0) {
    return {.doubt =
                "some of its dates start with the day and others with the month. Set "
                "`date_format`, and its type in `types`"};
  }
  bool month_first = date_spellings_ == alternative;
  if (date_spellings_ == both && saw(either_date)) {
    if (!context.earlier) {
      return {.doubt =
                  "its dates could start with the day or with the month. Set `date_format`, "
                  "such as DD/MM/YYYY or MM/DD/YYYY"};
    }
    month_first = context.earlier->alternative;
  }
  if (declared_) return {{*declared_, month_first}};
  // Spreadsheets leave out the time at midnight.
  if (date_types_ == (bit_of(ValueType::date) | bit_of(ValueType::timestamp))) {
    return {{ValueType::timestamp, month_first}};
  }
  if (!std::has_single_bit(date_types_)) {
    return {.doubt =
                "only some of its values have a date or a time zone. Give its type in `types`"};
  }
  return {{static_cast<ValueType>(std::countr_zero(date_types_)), month_first}};
}

}  // namespace culvert::file
