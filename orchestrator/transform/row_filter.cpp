#include "orchestrator/transform/row_filter.hpp"

#include <algorithm>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

void RowFilter::add(const FieldPath& field, ValueType type, Relation relation, const Json& values) {
  const std::vector<Json> listed = values.is_array() ? values.items() : std::vector{values};
  // A field of no single type is compared as the user has written its values.
  if (type == ValueType::json) {
    const auto is_numeric = [](const Json& value) { return value.is_number() || value.is_null(); };
    type = std::ranges::all_of(listed, is_numeric) ? ValueType::number : ValueType::text;
  }
  if (type == ValueType::text && relation >= Relation::lt && values.is_number()) {
    throw Error(ErrorKind::configuration,
                "'{}' is text, in which 9 comes after 10. Make it a number with `types:`, or put "
                "{} in quotes",
                join(field, "."), values.text());
  }
  Condition condition{field, type, relation};
  for (const Json& value : listed) {
    if (value.is_null()) {
      condition.lists_null = true;
    } else if (!condition.values.emplace_back().assign(value.text(), type)) {
      throw Error(ErrorKind::configuration, "'{}' is of type {}, and {} is not", join(field, "."),
                  to_string(type), abbreviated(value.dump()));
    }
  }
  conditions_.push_back(std::move(condition));
}

std::vector<FieldPath> RowFilter::fields() const {
  std::vector<FieldPath> paths;
  for (const Condition& condition : conditions_) paths.push_back(condition.field);
  return paths;
}

bool RowFilter::accepts(const RecordView& record, bool lenient) const {
  return std::ranges::all_of(conditions_, [&](const Condition& condition) {
    const JsonSlice value = find_value(record.fields, condition.field).value_or(JsonSlice());
    return (lenient && value.kind == JsonKind::null) || holds(condition, value);
  });
}

bool RowFilter::holds(const Condition& condition, const JsonSlice& value) const {
  const std::string_view text = value.value(scratch_);
  const bool is_null =
      value.kind == JsonKind::null || (text.empty() && condition.type != ValueType::text);
  const bool is_typed = !is_null && found_.assign(text, condition.type);
  if (condition.relation == Relation::eq || condition.relation == Relation::ne) {
    const auto is_equal = [&](const Comparable& wanted) { return found_.compare(wanted) == 0; };
    const bool is_listed = is_null ? condition.lists_null
                                   : is_typed && std::ranges::any_of(condition.values, is_equal);
    return is_listed == (condition.relation == Relation::eq);
  }
  if (!is_typed) return false;
  const std::strong_ordering order = found_.compare(condition.values.at(0));
  switch (condition.relation) {
    case Relation::lt: return order < 0;
    case Relation::lte: return order <= 0;
    case Relation::gt: return order > 0;
    default: return order >= 0;
  }
}

}  // namespace culvert::orchestrator
