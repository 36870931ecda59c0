#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/logical_type.hpp"

namespace culvert {

std::string_view to_string(ValueType type);
std::optional<ValueType> parse_value_type(std::string_view name);

/// The narrowest type that holds the values of both.
ValueType widen(ValueType left, ValueType right);

/// The JSON Schema of a nullable value of this type.
Json schema_of(ValueType type);

/// Names from the top of a record down to one field. Arrays take no step.
using FieldPath = std::vector<std::string>;

/// Whether `path` is `outer`, or lies inside it.
inline bool is_within(const FieldPath& path, const FieldPath& outer) {
  return outer.size() <= path.size() && std::equal(outer.begin(), outer.end(), path.begin());
}

/// What a JSON Schema declares of one field, or of a whole record.
struct Field {
  std::string name;
  ValueType type = ValueType::json;
  bool container = false;   ///< Declared as nothing but an object or an array.
  bool repeated = false;    ///< The objects that `children` describe are inside arrays.
  bool unobserved = false;  ///< `type` is only a default: see is_unobserved().
  std::vector<Field> children;
  Json native;            ///< The source's own type, if it names one: see native_type().
  bool firm = false;      ///< See is_firm().
  Json logical = {};      ///< See set_logical_type().
  bool collated = false;  ///< See is_collated().

  LogicalType logical_type() const { return LogicalType::from_json(type, logical); }

  const Field* child(std::string_view child_name) const;
  const Field* find(const FieldPath& path) const;
  /// Every field below this one, parents first.
  std::vector<FieldPath> paths() const;
};

/// References and unions that lead to one field. More than this means that they form a loop.
inline constexpr int max_indirections = 8;

/// What a `$ref` such as "#/definitions/address" points to within `root`; null if nothing.
const Json& resolve_reference(const Json& root, std::string_view reference);

/// Reads a stream's schema. It follows local `$ref`s, and never fails: what it does not understand
/// is JSON.
Field parse_schema(const Json& schema);

}  // namespace culvert
