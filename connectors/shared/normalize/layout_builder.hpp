#pragma once

#include <functional>
#include <optional>
#include <vector>

#include "connectors/shared/normalize/database_traits.hpp"
#include "connectors/shared/normalize/names.hpp"
#include "protocol/load_settings.hpp"
#include "protocol/table_layout.hpp"

namespace culvert {

/// A schema whose references multiply could otherwise ask for millions.
inline constexpr std::size_t max_tables_per_stream = 1'000;

struct LayoutRequest {
  const DatabaseTraits& database;
  const TableName& target;  ///< The final table's name, before any shortening.
  const Field& schema;
  const LoadSettings& settings;
  std::optional<int> nesting;
  /// The tables so far. Their names and columns stay, and their types only widen...
  const std::vector<TableLayout>& stored;
  /// ...unless they hold no rows.
  bool empty = false;
  std::vector<std::string> taken_columns;  ///< Gone from `stored`, but not yet from the database.
  /// Whether a column of a stored table holds only NULLs and may be altered. Its type then says
  /// nothing.
  std::function<bool(const TableLayout&, const Column&)> is_blank;
};

/// The tables that a stream needs, parents first, followed by the stored ones that it no longer
/// feeds. New tables other than the final one are named from `table_names`. Throws a configuration
/// Error where the schema passes a limit, or does not suit the settings or the stored rows.
std::vector<TableLayout> build_layout(const LayoutRequest& request, NamePool& table_names);

}  // namespace culvert
