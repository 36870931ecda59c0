#include "connectors/file/text/type_wrappers.hpp"

#include <algorithm>
#include <array>

#include "protocol/decimal.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/temporal.hpp"

namespace culvert::file {
namespace {

void append_value(std::string& out, JsonScanner& scanner);

void append_plain(std::string& out, std::string_view wrapper, const std::string& value) {
  const bool is_string = value.starts_with('"');
  const std::string_view digits =
      is_string ? std::string_view(value).substr(1, value.size() - 2) : value;
  const std::optional<std::int64_t> millis = is_string ? std::nullopt : parse_integer(value);
  if (wrapper == "$date" && millis) {
    out += '"' + to_string(from_epoch_millis(*millis)) + '"';
  } else if (wrapper.starts_with("$number") && !digits.empty() &&
             split_number(digits).size == digits.size()) {
    out += digits;
  } else {
    out += value;
  }
}

void append_object(std::string& out, JsonScanner& scanner, bool may_be_wrapper) {
  const std::size_t start = out.size();
  std::string scratch;
  std::string_view name;
  std::size_t value_start = 0;
  std::size_t count = 0;
  out += '{';
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const JsonSlice key = scanner.key();
    name = key.value(scratch);
    value_start = out.append(count++ == 0 ? "" : ",").append(key.text).append(":").size();
    append_value(out, scanner);
  }
  if (may_be_wrapper && count == 1 && is_type_wrapper(name)) {
    const std::string value = out.substr(value_start);
    out.resize(start);
    append_plain(out, name, value);
  } else {
    out += '}';
  }
}

void append_value(std::string& out, JsonScanner& scanner) {
  if (scanner.peek() == '{') return append_object(out, scanner, true);
  if (scanner.peek() != '[') {
    out += scanner.value().text;
    return;
  }
  out += '[';
  for (bool more = scanner.enter_array(); more;) {
    append_value(out, scanner);
    more = scanner.next_item();
    if (more) out += ',';
  }
  out += ']';
}

}  // namespace

bool is_type_wrapper(std::string_view key) {
  constexpr std::array<std::string_view, 8> wrappers{
      "$oid",          "$date",          "$numberInt", "$numberLong",
      "$numberDouble", "$numberDecimal", "$uuid",      "$symbol"};
  return std::ranges::count(wrappers, key) > 0;
}

void append_unwrapped(std::string& out, std::string_view record) {
  JsonScanner scanner(record);
  append_object(out, scanner, false);
}

}  // namespace culvert::file
