// However the bytes arrive, the lines are those between the line breaks.

#include "protocol/line_buffer.hpp"
#include "protocol/text.hpp"
#include "tests/fuzz/require.hpp"

using namespace culvert;

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  if (size == 0) return 0;
  const std::size_t step = data[0] + 1U;
  std::string_view text = as_text(data + 1, size - 1);
  const std::vector<std::string> expected = split(replace_all(text, "\r\n", "\n"), '\n');

  LineBuffer buffer;
  std::size_t count = 0;
  while (!text.empty()) {
    const std::size_t taken = text.copy(buffer.space().data(), step);
    text.remove_prefix(taken);
    buffer.filled(taken);
    while (const auto line = buffer.next_line()) require(*line == expected.at(count++));
  }
  require(count + 1 == expected.size() && buffer.unfinished() == expected.back());
  return 0;
}
