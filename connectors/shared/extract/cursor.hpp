#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "connectors/shared/extract/table.hpp"
#include "connectors/shared/extract/ties.hpp"
#include "support/sql.hpp"

namespace culvert::extract {

/// How far a stream has been read.
struct CursorPosition {
  SqlValue value;  ///< NULL comes before every value.
  Ties ties;
};

/// A stream's cursor column and its lookback. Pure. Whatever is wrong with the settings or the
/// saved state is a configuration Error.
class Cursor {
 public:
  Cursor(const ConfiguredStream& stream, const Table& table);

  const SourceColumn& column() const { return column_; }

  /// Empty if nothing has been read.
  std::optional<CursorPosition> load(const Json& state) const;
  Json save(const CursorPosition& position) const;

  /// Where to start reading again; empty without a lookback.
  std::optional<std::string> look_back_from(const std::string& value) const;

  /// Sets `out` to a spelling of `value` that equal values share. Throws a data Error for a value
  /// that no later one could exceed.
  void spell(std::string& out, std::string_view value) const;
  /// For two values in the source's order. Keyed destinations must agree with it.
  void require_byte_order(std::string_view earlier, std::string_view later) const;

 private:
  /// "time", "number" or "text": values compare only within one of them.
  std::string_view family() const;
  std::string_view saved_type() const;
  void check_lookback(const ConfiguredStream& stream) const;

  SourceColumn column_;
  std::string lookback_;
};

}  // namespace culvert::extract
