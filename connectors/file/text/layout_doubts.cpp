#include "connectors/file/text/layout_doubts.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "protocol/json.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::size_t max_rows_under_header = 4;

/// "-----", as database shells print under their headers.
bool is_ruler(const Row& row) {
  return std::ranges::all_of(row.cells,
                             [](const std::string& cell) {
                               return cell.find_first_not_of("-=+: ") == std::string::npos;
                             }) &&
         std::ranges::any_of(row.cells, [](const std::string& cell) {
           return cell.find("---") != std::string::npos || cell.find("===") != std::string::npos;
         });
}

/// The columns that hold some values, and otherwise nothing.
std::vector<std::size_t> typed_columns(std::span<const Row> rows, const Words& missing) {
  std::vector<std::size_t> typed;
  for (std::size_t i = 0; i < rows[0].cells.size(); ++i) {
    const auto has_value = [&](const Row& row) { return i < row.width && is_value(row.cells[i]); };
    const auto fits = [&](const Row& row) {
      return i >= row.width || missing.contains(unpadded(row.cells[i])) || has_value(row);
    };
    if (std::ranges::all_of(rows, fits) && std::ranges::any_of(rows, has_value)) typed.push_back(i);
  }
  return typed;
}

/// The number of rows at the start of `rows` that hold labels or units where the others hold
/// values.
std::size_t count_labels(std::span<const Row> rows, const Words& missing) {
  const auto first_data = std::ranges::find_if(
      rows, [](const Row& row) { return std::ranges::any_of(row.cells, is_value); });
  const std::span<const Row> labels(rows.begin(), first_data);
  const std::span<const Row> data(first_data, rows.end());
  if (labels.empty()) return 0;
  if (data.empty() || labels.size() > max_rows_under_header) return is_ruler(rows[0]) ? 1 : 0;
  // After a blank line, they are the header of another table.
  if (std::ranges::any_of(labels, &Row::after_gap)) return 0;

  const std::vector<std::size_t> typed = typed_columns(data, missing);
  const auto labels_most = [&](const Row& row) {
    const auto labelled = std::ranges::count_if(typed, [&](std::size_t i) {
      return i < row.width && !missing.contains(unpadded(row.cells[i]));
    });
    return is_ruler(row) || labelled * 2 >= std::ssize(typed);
  };
  // One value under one word is no evidence.
  return typed.size() * data.size() > 1 && std::ranges::all_of(labels, labels_most) ? labels.size()
                                                                                    : 0;
}

/// A character that would cut every row of a one-column table into the same number of fields.
std::optional<char> hidden_delimiter(std::span<const Row> rows, std::string_view candidates) {
  if (rows.size() < 2) return std::nullopt;
  for (const char candidate : candidates) {
    CsvSplitter splitter({candidate});
    std::vector<Row> cut;
    for (const Row& row : rows) {
      if (splitter.split(row.cells[0], true) != CsvSplitter::Outcome::row) break;
      cut.push_back(Row::of(splitter.cells()));
      if (cut.back().cells.size() != cut[0].cells.size() || cut[0].width < 2) cut.clear();
      if (cut.empty()) break;
    }
    if (cut.size() < rows.size()) continue;
    // Words are no columns, as in "Full name" above "Ann Lee".
    if (candidate != ' ' || (cut.size() > 2 && stands_out(cut[0], std::span(cut).subspan(1))))
      return candidate;
  }
  return std::nullopt;
}

std::string one_column_doubt(const Row& header, char delimiter) {
  const std::string setting =
      fmt::format("`delimiter: {}`", Json(std::string(1, delimiter)).dump());
  if (!header.quoted) {
    return fmt::format(
        "each line was read as one field. If it holds several, set {}; if not, "
        "`delimiter: tab`",
        setting);
  }
  return fmt::format(
      "each line is in quotes, and so is one field, as after Excel saves a file that it did not "
      "split into columns. Load the original file. If one column is right, set {}",
      setting);
}

}  // namespace

std::vector<LayoutDoubt> find_doubts(const Sample& sample, const LayoutSettings& settings) {
  const std::span<const Row> table = std::span(sample.rows).subspan(sample.header);
  const Row& header = table[0];
  std::vector<LayoutDoubt> doubts;
  if (sample.header > 0) {
    doubts.push_back({header.start,
                      "this was taken for the header, and the text above it for a title. If that "
                      "is wrong, set `skip_rows`"});
  }
  if (header.cells.size() == 1 && (!settings.delimiter || settings.sheet)) {
    if (const auto delimiter =
            hidden_delimiter(table, settings.sheet ? ",;\t|" : ",;\t|~^:!#*\x01\x1F ")) {
      doubts.push_back(
          {header.start, settings.sheet ? "each row is one cell that seems to hold several fields. "
                                          "Split it with Text to Columns, or load the original file"
                                        : one_column_doubt(header, *delimiter)});
    }
  }
  const std::size_t labels =
      settings.skip_after_header
          ? 0
          : count_labels(table.subspan(1), missing_words(settings.null_values));
  if (labels > 0) {
    doubts.push_back(
        {table[1].start,
         fmt::format(
             "what follows the header fits no column, and was read as data. If it is labels "
             "or units, set `skip_after_header: {}`; if it is data, set that to 0; if it is "
             "the real header, set `skip_rows`",
             labels)});
  }
  return doubts;
}

}  // namespace culvert::file
