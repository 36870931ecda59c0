#include "connectors/shared/normalize/column_types.hpp"

#include <algorithm>

namespace culvert {
namespace {

using Form = LogicalType::Form;

/// A number as a decimal within the database's limit. `type` may be an integer or a float.
LogicalType as_decimal(const LogicalType& type, const DatabaseTraits& database) {
  if (type.kind == ValueType::integer) {
    return LogicalType::decimal(type.bits == 16 ? 5 : type.bits == 32 ? 10 : 19, 0);
  }
  if (!type.is_decimal()) return LogicalType::decimal(database.max_digits, database.default_scale);
  if (type.precision <= database.max_digits) return type;
  const int spare_digits = database.max_digits - (type.precision - type.scale);
  return LogicalType::decimal(database.max_digits,
                              std::min(type.scale, std::max(spare_digits, database.default_scale)));
}

/// Where the digits do not suffice for both, the stored values keep theirs. After that, digits
/// before the point come first.
LogicalType wider_decimal(const LogicalType& stored, const LogicalType& next, int max_digits) {
  const int whole = std::max(stored.precision - stored.scale, next.precision - next.scale);
  const int scale = std::max(stored.scale, std::min(next.scale, max_digits - whole));
  return LogicalType::decimal(std::min(whole + scale, max_digits), scale);
}

/// Of two limits, where 0 is none.
int looser(int left, int right) { return left == 0 || right == 0 ? 0 : std::max(left, right); }

LogicalType wider(const LogicalType& stored, const LogicalType& next,
                  const DatabaseTraits& database) {
  const ValueType kind = widen(stored.kind, next.kind);
  if (stored == next) return stored;
  if (kind == ValueType::number && database.max_digits > 0) {
    // No decimal has the range of a float.
    if (stored.form == Form::floating) return stored;
    return wider_decimal(as_decimal(stored, database), as_decimal(next, database),
                         database.max_digits);
  }
  // Whether null is a value shows in the stored hashes, so it never changes.
  if (kind == ValueType::json) return stored.kind == kind ? stored : LogicalType{kind};
  if (stored.kind != next.kind) return {kind};
  return {.kind = kind,
          .length = looser(stored.length, next.length),
          .bits = looser(stored.bits, next.bits)};
}

}  // namespace

void assign_type(Column& column, const Field& field, const DatabaseTraits& database) {
  column.type = field.logical_type();
  column.native = field.native[database.system].text();
  if (database.choose_type) database.choose_type(column);
  if (column.type.kind == ValueType::number && column.type.form == Form::plain &&
      database.max_digits > 0) {
    column.type = as_decimal(column.type, database);
  }
}

void widen_type(Column& column, const Field& field, const DatabaseTraits& database) {
  Column declared = column;
  assign_type(declared, field, database);
  // A stored layout leaves out what follows from a native type.
  if (!column.native.empty() && database.choose_type) database.choose_type(column);
  if (column.native != declared.native || column.type.kind != declared.type.kind) {
    column.native.clear();
  }
  column.type = wider(column.type, declared.type, database);
}

}  // namespace culvert
