#include "protocol/logical_type.hpp"

#include "protocol/enum_names.hpp"

namespace culvert {
namespace {

using Form = LogicalType::Form;

constexpr EnumNames<Form, 5> forms{{"", "float", "bytes", "uuid", "document"}};

ValueType kind_of(Form form) {
  if (form == Form::floating) return ValueType::number;
  return form == Form::document ? ValueType::json : ValueType::text;
}

/// 0 unless it is from 1 to `most`.
int size_from(const Json& json, int most) {
  const std::int64_t size = json.integer().value_or(0);
  return size > 0 && size <= most ? static_cast<int>(size) : 0;
}

}  // namespace

LogicalType LogicalType::from_json(ValueType kind, const Json& json) {
  // The most that any database lets a column declare.
  constexpr int max_precision = 1000;
  constexpr int max_length = 1 << 30;

  const std::string& name = json["kind"].text();
  if (const auto form = forms.find(name); form && kind_of(*form) == kind) return {kind, *form};
  if (name == "text" && kind == ValueType::text) {
    return {.kind = kind, .length = size_from(json["length"], max_length)};
  }
  const int bits = size_from(json["bits"], 32);
  if (name == "integer" && kind == ValueType::integer && bits > 0) {
    return {.kind = kind, .bits = bits <= 16 ? 16 : 32};
  }
  const int precision = size_from(json["precision"], max_precision);
  const std::int64_t scale = json["scale"].integer().value_or(0);
  if (name == "decimal" && kind == ValueType::number && scale >= 0 && scale <= precision) {
    return decimal(precision, static_cast<int>(scale));
  }
  return {kind};
}

Json LogicalType::to_json() const {
  if (form != Form::plain) return Json::object({{"kind", forms[form]}});
  if (length > 0) return Json::object({{"kind", "text"}, {"length", length}});
  if (bits > 0) return Json::object({{"kind", "integer"}, {"bits", bits}});
  if (!is_decimal()) return {};
  return Json::object({{"kind", "decimal"}, {"precision", precision}, {"scale", scale}});
}

}  // namespace culvert
