// How the values of each Arrow type are spelt in a record. Pure.

#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <functional>
#include <string>

#include "protocol/json.hpp"

namespace parquet {
class SchemaDescriptor;
}

namespace culvert::lake {

/// Appends the JSON of one of an array's values.
using Appender = std::function<void(std::string& out, std::int64_t index)>;

/// An INT96 has both a range and a precision that no Arrow timestamp has together. So a file with
/// one is read twice, in milliseconds and in nanoseconds, which may have wrapped around.
struct Values {
  const arrow::Array& array;
  const arrow::Array& fine;  ///< Otherwise it is `array`.
};

struct Spelling {
  Json schema;
  /// For values that are not NULL. The arrays must outlive the result.
  std::function<Appender(Values)> bind;
};

/// The columns of a Parquet file, which know some things that their Arrow types do not.
struct Leaves {
  const parquet::SchemaDescriptor& columns;
  int next = 0;
};

/// It takes the type's leaves. Throws a data Error for a type that has no spelling.
Spelling spelling_of(const arrow::DataType& type, Leaves& leaves);

/// For a type that holds no other. `is_interval` and `is_label` are what only Parquet knows.
struct LeafType {
  const arrow::DataType& type;
  bool is_interval = false;
  bool is_label = false;
};
Spelling spelling_of(const LeafType& leaf);

}  // namespace culvert::lake
