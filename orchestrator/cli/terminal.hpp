#pragma once

// Text that is laid out for a terminal.

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "orchestrator/events/text_width.hpp"
#include "orchestrator/events/wording.hpp"

namespace culvert::orchestrator {

struct TerminalSize {
  std::size_t columns = 80;
  std::size_t rows = 24;
};

/// Empty if `fd` is no terminal, or does not know its size.
std::optional<TerminalSize> terminal_size(int fd);

/// `text` on one line, cut or padded to exactly `width` columns.
std::string fit_width(std::string_view text, std::size_t width);
/// The same, but cut at its start: names that share a namespace differ at their ends.
std::string fit_width_keeping_end(std::string_view text, std::size_t width);

/// Aligned columns under a header. A column with nothing in it is left out. On a terminal, a last
/// column of text is wrapped to fit.
class Table {
 public:
  /// A title that starts with ">" is aligned to the right.
  explicit Table(std::vector<std::string> titles) : titles_(std::move(titles)) {}

  void add(std::vector<std::string> cells) { rows_.push_back(std::move(cells)); }
  std::string render() const;

 private:
  std::vector<std::string> titles_;
  std::vector<std::vector<std::string>> rows_;
};

}  // namespace culvert::orchestrator
