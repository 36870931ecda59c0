// Any JSON value casts to any type, giving storable text; and what is stored casts to itself.

#include "connectors/shared/normalize/cast.hpp"
#include "protocol/json_string.hpp"
#include "protocol/text.hpp"
#include "tests/fuzz/require.hpp"

using namespace culvert;

namespace {

void check(const JsonSlice& value, const Column& column, const ValueLimits& limits) {
  Caster caster(limits);
  const Cast cast = caster.cast(value, column);
  if (is_null(cast.stored)) {
    require(cast.change || value.kind == JsonKind::null || value.text == R"("")");
    return;
  }
  const std::string stored = to_text(cast.stored, column.type.kind);
  std::string json;
  require(!append_storable_text(json, stored));
  if (column.type.kind != ValueType::json) append_json_string(json.erase(), stored);
  Caster second(limits);
  const Cast again = second.cast(scan_json(json), column);
  require(to_text(again.stored, column.type.kind) == stored &&
          (cast.change || again.hashed == cast.hashed));
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  JsonSlice value;
  try {
    value = scan_json(as_text(data, size));
  } catch (const Error&) {
    return 0;
  }
  for (int type = 0; type <= static_cast<int>(ValueType::json); ++type) {
    for (const bool exact : {true, false}) {
      check(value, {.type = {static_cast<ValueType>(type)}},
            {.exact_numbers = exact, .times_as_text = !exact});
    }
  }
  check(value, {.type = {.length = 3}}, {});
  check(value, {.type = {ValueType::number, LogicalType::Form::floating}}, {});
  return 0;
}
