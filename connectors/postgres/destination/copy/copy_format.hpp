#pragma once

#include <memory>
#include <string_view>
#include <vector>

#include "connectors/shared/normalize/row_batch.hpp"
#include "protocol/table_layout.hpp"

namespace culvert::postgres {

/// Encodes one table's rows for COPY FROM.
class CopyFormat {
 public:
  virtual ~CopyFormat() = default;

  /// As COPY's FORMAT option names it.
  virtual std::string_view name() const = 0;
  /// What comes before the first row. Neither format needs an end.
  virtual std::string_view header() const = 0;
  /// Returns false, and leaves `out` as it was, if it does not understand some value.
  virtual bool encode(const RowBatch& batch, ByteBuffer& out) = 0;
};

/// Saves the server all parsing, which is most of its work. It understands the built-in types as
/// the server spells them. Null if some column's type is not one that it knows.
std::unique_ptr<CopyFormat> binary_format(const std::vector<Column>& columns);

/// Leaves each value to its type's input function, so it works for any type.
std::unique_ptr<CopyFormat> text_format(const std::vector<Column>& columns);

}  // namespace culvert::postgres
