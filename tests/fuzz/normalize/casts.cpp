// Any JSON value casts to any type, giving storable text; and what is stored casts to itself.

#include "connectors/normalize/cast.hpp"
#include "protocol/json_string.hpp"
#include "protocol/text.hpp"
#include "tests/fuzz/require.hpp"

using namespace culvert;

namespace {

void check(const JsonSlice& value, const Column& column, const DatabaseTraits& database) {
  Caster caster(database);
  const Cast cast = caster.cast(value, column);
  if (!cast.stored) {
    require(cast.change || value.kind == JsonKind::null || value.text == R"("")");
    return;
  }
  std::string json;
  require(!append_storable_text(json, *cast.stored));
  if (column.type != ValueType::json) append_json_string(json.erase(), *cast.stored);
  Caster second(database);
  const Cast again = second.cast(scan_json(json), column);
  require(again.stored == cast.stored && (cast.change || again.hashed == cast.hashed));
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
      check(value, {.type = static_cast<ValueType>(type)},
            {.exact_numbers = exact, .nanoseconds = !exact});
    }
  }
  return 0;
}
