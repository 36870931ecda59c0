#pragma once

#include <string>
#include <vector>

namespace culvert {

/// All that normalization needs to know of a database.
struct DatabaseTraits {
  std::string name;    ///< For messages.
  std::string system;  ///< Its key among a field's native types; empty if it takes none.
  std::size_t max_name_bytes = 0;
  std::size_t max_columns = 0;
  std::string default_schema;  ///< Empty if it has no schemas.
  std::string reserved_table_prefix;
  std::vector<std::string> reserved_columns;
  bool exact_numbers = true;  ///< Otherwise it holds 64-bit integers and doubles, but no NaN.
  bool nanoseconds = true;    ///< Otherwise its times end at microseconds.
  /// The system's own types that would mean something else in this database than at the source.
  std::vector<std::string> unfit_native_types;
};

}  // namespace culvert
