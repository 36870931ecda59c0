#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/shared/normalize/canonical_json.hpp"
#include "connectors/shared/normalize/database_traits.hpp"
#include "connectors/shared/normalize/row_batch.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/table_layout.hpp"

namespace culvert {

/// How a stored value differs from the one that was sent.
enum class Change : std::uint8_t {
  misfit,      ///< Not of the column's type; stored as NULL.
  unstorable,  ///< Of that type, but beyond the database; stored as NULL.
  replaced,    ///< Some characters or numbers within it were.
  rounded,
  truncated,
  undeclared,  ///< There is no column for it, and no raw table.
};

/// A value that was cast.
struct Cast {
  Cell stored;
  /// Its text in the row's hash, or empty for NULL. It comes before any fitting, so it is the same
  /// in every database.
  std::optional<std::string_view> hashed;
  std::optional<Change> change;
};

/// Casts values where nothing is lost, then fits them to one database.
class Caster {
 public:
  explicit Caster(const ValueLimits& limits) : limits_(limits) {}

  void start_row() { spare_bytes_ = max_growth_bytes; }
  /// Throws a data Error if exponents make the row's numbers too long to hash.
  /// The result is valid while `value` is, and until the next call.
  Cast cast(const JsonSlice& value, const Column& column);

 private:
  Cast to_integer(std::string_view text, int bits);
  Cast to_number(std::string_view text, const LogicalType& type);
  /// Of `text`, whose plain form is in `canonical_`.
  Cast to_double(std::string_view text) const;
  Cast to_temporal(std::string_view text, ValueType kind);
  Cast to_end_of_day(std::string_view text, ValueType kind) const;
  Cast to_text(const JsonSlice& value, std::string_view text, const LogicalType& type);
  Cast to_json(const JsonSlice& value, std::string_view text);

  void note_growth(std::string_view original);

  /// A hash is taken of numbers in full, and the eight bytes of 1e130000 then take 130 KB.
  static constexpr std::size_t max_growth_bytes = std::size_t{16} << 20;

  ValueLimits limits_;
  std::size_t spare_bytes_ = max_growth_bytes;
  CanonicalJson json_;
  std::string unescaped_;
  std::string canonical_;
  std::string fitted_;
};

/// The cell of a timestamp with a time zone. `text` keeps its characters, if it has any.
Cell instant_cell(std::int64_t epoch_millis, const ValueLimits& limits, std::string& text);

}  // namespace culvert
