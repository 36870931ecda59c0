// The loops by which what lies inside a record is read and rewritten.

#pragma once

#include <string>

#include "protocol/json_scanner.hpp"

namespace culvert {

template <typename Visit>
void for_each_member(const JsonSlice& object, const Visit& visit) {
  JsonScanner scanner(object.text);
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const JsonSlice key = scanner.key();
    visit(JsonMember{key, scanner.value()});
  }
}

/// Writes the brackets and commas of `array` to `out`, and lets `append_item` write each item.
template <typename AppendItem>
void append_array(const JsonSlice& array, std::string& out, const AppendItem& append_item) {
  JsonScanner scanner(array.text);
  out += '[';
  for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
    if (out.back() != '[') out += ',';
    append_item(scanner.value());
  }
  out += ']';
}

}  // namespace culvert
