#include "orchestrator/cli/terminal.hpp"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>

#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::string one_line(std::string_view text) { return replace_all(printable(text), "\t", " "); }

std::string trim_end(std::string_view text) {
  return std::string(text.substr(0, text.find_last_not_of(' ') + 1));
}

/// Wraps what follows the first `start` columns: beside them if there is room, otherwise below.
std::string wrap_end(const std::string& line, std::size_t start, std::size_t width) {
  constexpr std::size_t min_room = 30;
  constexpr std::size_t indent_below = 4;
  if (display_width(line) <= std::max(width, start)) return line;
  std::string_view end = line;
  for (std::size_t used = 0; used < start;) used += display_width(take_character(end));
  const bool beside = start + min_room <= width;
  const std::size_t indent = beside ? start : indent_below;
  const std::string new_line = '\n' + std::string(indent, ' ');
  const std::string head = line.substr(0, line.size() - end.size());
  return (beside ? head : trim_end(head) + new_line) +
         join(wrap(end, std::max(width, indent) - indent), new_line);
}

}  // namespace

std::string fit_width(std::string_view text, std::size_t width) {
  std::string line = one_line(text);
  if (display_width(line) > width) {
    const std::string ellipsis(std::min<std::size_t>(width, 2), '.');
    std::string_view rest = line;
    std::size_t kept = 0;
    for (std::size_t used = ellipsis.size(); used <= width;) {
      kept = line.size() - rest.size();
      used += display_width(take_character(rest));
    }
    line = line.substr(0, kept) + ellipsis;
  }
  return line + std::string(width - display_width(line), ' ');
}

std::string fit_width_keeping_end(std::string_view text, std::size_t width) {
  const std::string line = one_line(text);
  if (display_width(line) <= width) return fit_width(line, width);
  std::string_view rest = line;
  for (std::size_t used = display_width(line) + 2; used > width && !rest.empty();) {
    used -= display_width(take_character(rest));
  }
  return fit_width(".." + std::string(rest), width);
}

std::optional<TerminalSize> terminal_size(int fd) {
  winsize size{};
  if (::ioctl(fd, TIOCGWINSZ, &size) != 0 || size.ws_col == 0 || size.ws_row == 0)
    return std::nullopt;
  return TerminalSize{size.ws_col, size.ws_row};
}

std::string Table::render() const {
  std::vector<std::string> lines(rows_.size() + 1);
  std::size_t last_start = 0;  // Of the last column, if it holds text.
  for (std::size_t column = 0; column < titles_.size(); ++column) {
    const bool right = titles_[column].starts_with('>');
    std::vector<std::string> cells{titles_[column].substr(right ? 1 : 0)};
    for (const auto& row : rows_) cells.push_back(one_line(row.at(column)));
    if (std::ranges::count(cells, "") == std::ssize(rows_)) continue;
    last_start = right ? 0 : display_width(lines[0]);
    std::size_t width = 0;
    for (const std::string& cell : cells) width = std::max(width, display_width(cell));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      const std::string padding(width - display_width(cells[i]), ' ');
      lines[i] += (right ? padding + cells[i] : cells[i] + padding) + "  ";
    }
  }
  const auto terminal = terminal_size(STDOUT_FILENO);
  std::string text;
  for (const std::string& line : lines) {
    const bool wraps = terminal && last_start > 0;
    text += wraps ? wrap_end(trim_end(line), last_start, terminal->columns) : trim_end(line);
    text += '\n';
  }
  return text;
}

}  // namespace culvert::orchestrator
