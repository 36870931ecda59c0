#include "protocol/singer/deletes.hpp"

#include <optional>

#include "protocol/json_scanner.hpp"

namespace culvert::singer {

void append_with_copied_field(std::string& out, std::string_view data, std::string_view from,
                              std::string_view to) {
  std::optional<std::string_view> copy;
  bool present = false;
  std::string scratch;
  JsonScanner scanner(data);
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const std::string_view key = scanner.key().value(scratch);
    const JsonSlice value = scanner.value();
    if (key == from) copy = value.text;
    present = present || key == to;
  }
  out += data;
  if (!copy || present) return;
  out.pop_back();
  out += fmt::format(R"(,"{}":{}}})", to, *copy);
}

}  // namespace culvert::singer
