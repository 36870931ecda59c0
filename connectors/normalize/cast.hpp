#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/normalize/database_traits.hpp"
#include "connectors/normalize/row_batch.hpp"
#include "connectors/normalize/table_layout.hpp"
#include "protocol/json_scanner.hpp"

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

/// A value that was cast. `stored` is "true" or "false"; an integer's digits; a JSON number, "NaN",
/// "Infinity" or "-Infinity"; a date or time as append_temporal spells it, "infinity" or
/// "-infinity"; JSON; or text.
struct Cast {
  Cell stored;
  Cell hashed;  ///< The same in every database: it comes before any fitting.
  std::optional<Change> change;
};

/// Casts values where nothing is lost, then fits them to one database.
class Caster {
 public:
  explicit Caster(const DatabaseTraits& database) : database_(database) {}

  void start_row() { spare_bytes_ = max_growth_bytes; }
  /// Throws a data Error if exponents make the row's numbers too long to hash.
  /// The result is valid while `value` is, and until the next call.
  Cast cast(const JsonSlice& value, const Column& column);

 private:
  Cast to_integer(std::string_view text);
  Cast to_number(std::string_view text);
  Cast to_temporal(std::string_view text, ValueType type);
  Cast to_text(const JsonSlice& value, std::string_view text);
  Cast to_json(const JsonSlice& value, std::string_view text);

  void note_growth(std::string_view original);

  /// A hash is taken of numbers in full, and the eight bytes of 1e130000 then take 130 KB.
  static constexpr std::size_t max_growth_bytes = std::size_t{16} << 20;

  const DatabaseTraits& database_;
  std::size_t spare_bytes_ = max_growth_bytes;
  std::string unescaped_;
  std::string canonical_;
  std::string fitted_;
};

}  // namespace culvert
