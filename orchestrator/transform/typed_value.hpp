#pragma once

// The relay's view of a value of a known type.

#include <compare>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/json_scanner.hpp"
#include "protocol/logical_type.hpp"

namespace culvert::orchestrator {

/// A value that can be ordered among others of its type.
class Comparable {
 public:
  /// `text` is a value without its quotes. Returns false if it is not of the type.
  bool assign(std::string_view text, ValueType type);
  std::strong_ordering compare(const Comparable& other) const;

 private:
  bool is_number_ = false;
  std::pair<std::int64_t, std::int64_t> moment_;  ///< Or the sign of an infinite number.
  std::string text_;
};

/// Reads what `types:` takes: "text", "decimal(10,2)".
std::optional<LogicalType> parse_type(std::string_view name);
std::string describe_type(const LogicalType& type);

/// Appends `value` as JSON of the type. Returns false, and appends nothing, if that would lose any
/// of it.
bool append_converted(std::string& out, const JsonSlice& value, const LogicalType& type);

}  // namespace culvert::orchestrator
