#pragma once

#include <string>
#include <vector>

#include "orchestrator/transform/typed_value.hpp"
#include "protocol/enum_names.hpp"
#include "protocol/envelope.hpp"
#include "protocol/schema.hpp"

namespace culvert::orchestrator {

enum class Relation { eq, ne, lt, lte, gt, gte };
inline constexpr EnumNames<Relation, 6> relation_names{{"eq", "ne", "lt", "lte", "gt", "gte"}};

/// Conditions on a record's fields, all of which must hold.
class RowFilter {
 public:
  /// `values` is one, or for `eq` and `ne` a list. Throws a configuration Error for one that is not
  /// of the type.
  void add(const FieldPath& field, ValueType type, Relation relation, const Json& values);

  bool empty() const { return conditions_.empty(); }
  std::vector<FieldPath> fields() const;
  /// With `lenient`, a field without a value is taken to match.
  bool accepts(const RecordView& record, bool lenient = false) const;

 private:
  struct Condition {
    FieldPath field;
    ValueType type;
    Relation relation;
    std::vector<Comparable> values;
    bool lists_null = false;
  };

  bool holds(const Condition& condition, const JsonSlice& value) const;

  std::vector<Condition> conditions_;
  mutable Comparable found_;
  mutable std::string scratch_;
};

}  // namespace culvert::orchestrator
