#include "connectors/file/excel/sheet_text.hpp"

#include <algorithm>
#include <cstring>
#include <map>
#include <utility>

#include "protocol/decimal.hpp"
#include "protocol/temporal.hpp"

namespace culvert::file {
namespace {

/// Ranges of several rows, by their first row.
using Merges = std::multimap<int, CellRange>;

/// Far quicker than parsing.
bool mentions(const Content& xml, std::string_view word) {
  const std::unique_ptr<ByteSource> bytes = xml.open();
  std::string buffer(std::size_t{128} << 10, '\0');
  while (const std::size_t count = bytes->read(std::span(buffer).subspan(word.size()))) {
    if (::memmem(buffer.data(), word.size() + count, word.data(), word.size()) != nullptr) {
      return true;
    }
    std::memmove(buffer.data(), buffer.data() + count, word.size());
  }
  return false;
}

/// A sheet lists them after its cells, so they take a pass of their own.
Merges find_merges(const Content& xml) {
  Merges merges;
  if (!mentions(xml, "mergeCell")) return merges;
  for_each_element(xml, [&](const XmlElement& element) {
    if (element.name != "mergeCell" || element["ref"].find(':') == std::string_view::npos) return;
    const auto range = CellRange::parse(element["ref"]);
    if (range && range->last.row > range->first.row) merges.emplace(range->first.row, *range);
  });
  return merges;
}

void append_text_cell(std::string& out, std::string_view text) {
  out += '\'';
  for (const char c : text) {
    const bool special = c == '\\' || c == '\t' || c == '\n' || c == '\r';
    if (special) out += '\\';
    out += c == '\n' ? 'n' : c == '\r' ? 'r' : c;
  }
}

/// What all readers of one sheet share.
struct SheetSetup {
  std::shared_ptr<Workbook> workbook;
  Content xml;
  std::string label;
  std::optional<CellRange> range;
  char decimal;
  std::optional<Merges> merges;
};

class SheetSource : public ByteSource, XmlReader::Handler {
 public:
  explicit SheetSource(std::shared_ptr<SheetSetup> setup)
      : setup_(std::move(setup)),
        workbook_(*setup_->workbook),
        range_(setup_->range.value_or(CellRange())),
        merges_(setup_->merges ? *setup_->merges
                               : setup_->merges.emplace(find_merges(setup_->xml))),
        next_merge_(merges_.begin()),
        xml_(setup_->xml, *this) {}

  std::size_t read(std::span<char> buffer) override {
    while (taken_ == lines_.size()) {
      lines_.clear();
      taken_ = 0;
      if (!xml_.advance()) return 0;
    }
    const std::size_t count = lines_.copy(buffer.data(), buffer.size(), taken_);
    taken_ += count;
    return count;
  }

  std::string doubt() const override {
    if (uncalculated_row_ == 0) return "";
    return fmt::format(
        "{}, row {}: a formula has no saved result, and was read as NULL or 0. Open the workbook "
        "in a spreadsheet program, recalculate it and save it",
        setup_->label, uncalculated_row_);
  }

 private:
  /// A merged cell whose rows are being read.
  struct Span {
    int last_row;
    std::string value;
  };

  void open(const XmlElement& element) override {
    if (element.name == "c") {
      start_cell(element);
    } else if (element.name == "v") {
      in_value_ = true;
    } else if (element.name == "f") {
      has_formula_ = true;
    } else if (element.name == "row") {
      start_row(element["r"]);
    } else if (type_ == "inlineStr") {
      inline_text_.open(element.name);
    }
  }

  void text(std::string_view piece) override {
    if (in_value_) {
      value_ += piece;
    } else {
      inline_text_.add(piece);
    }
  }

  void close(std::string_view name) override {
    if (name == "v") {
      in_value_ = false;
    } else if (name == "c") {
      end_cell();
    } else if (name == "row") {
      end_row();
    } else {
      inline_text_.close(name);
    }
  }

  void start_row(std::string_view number) {
    const std::int64_t row = number.empty() ? row_ + 1 : parse_integer(number).value_or(0);
    if (row <= row_ || row > max_sheet_rows) fail("its rows are out of order or too many");
    if (row_ < range_.last.row) lines_.append(static_cast<std::size_t>(row - row_ - 1), '\n');
    row_ = static_cast<int>(row);
    column_ = 0;
  }

  void start_cell(const XmlElement& cell) {
    const std::string_view address = cell["r"];
    column_ =
        address.empty() ? column_ + 1 : CellAddress::parse(address).value_or(CellAddress()).column;
    if (column_ == 0 || column_ > max_sheet_columns) fail("a cell is outside the sheet");
    type_ = cell["t"];
    style_ = static_cast<std::size_t>(parse_integer(cell["s"]).value_or(0));
    value_.clear();
    has_formula_ = false;
  }

  void end_cell() {
    if (type_ == "inlineStr" && value_.empty()) inline_text_.take(value_);
    if (column_ < range_.first.column || column_ > range_.last.column) return;
    const bool unknown =
        value_.empty() ? type_ != "str" : value_ == "0" && workbook_.awaits_calculation();
    if (has_formula_ && unknown && uncalculated_row_ == 0 && is_in_range())
      uncalculated_row_ = row_;
    if (value_.empty()) return;
    const bool is_text = interpret();
    if (value_.empty()) return;
    std::string& cell = cell_in(column_);
    if (is_text) {
      append_text_cell(cell, value_);
    } else {
      cell = value_;
    }
  }

  /// Turns value_ from what is stored into what it means. Returns whether that is text.
  bool interpret() {
    if (type_.empty() || type_ == "n") {
      if (workbook_.format(style_).spell(value_, workbook_.dates_from_1904())) return true;
      if (value_.find(':') == std::string::npos) std::ranges::replace(value_, '.', setup_->decimal);
      return false;
    }
    if (type_ == "s") {
      const auto index = static_cast<std::size_t>(parse_integer(value_).value_or(-1));
      if (!workbook_.strings().get(index, value_)) fail("a cell's text is missing");
    } else if (type_ == "b") {
      value_ = value_ == "0" || value_ == "false" ? "false" : "true";
      return false;
    } else if (type_ == "d") {
      return !parse_temporal(value_);
    } else if (type_ == "str") {
      unescape_cell_text(value_);
    }
    return true;
  }

  /// Empty, for a new value.
  std::string& cell_in(int column) {
    const auto index = static_cast<std::size_t>(column - range_.first.column);
    if (cells_.size() <= index) cells_.resize(index + 1);
    width_ = std::max(width_, index + 1);
    cells_[index].clear();
    return cells_[index];
  }

  bool is_in_range() const { return row_ >= range_.first.row && row_ <= range_.last.row; }

  void end_row() {
    fill_merged_cells();
    // A range may end in columns that have no name.
    const bool padded = width_ > 0 && range_.last.column < max_sheet_columns;
    if (padded && std::cmp_less_equal(width_, range_.last.column - range_.first.column)) {
      cell_in(range_.last.column);
    }
    for (std::size_t i = 0; i < width_; ++i) {
      if (is_in_range()) lines_.append(i == 0 ? "" : "\t").append(cells_[i]);
      cells_[i].clear();
    }
    if (row_ <= range_.last.row) lines_ += '\n';
    width_ = 0;
  }

  /// A cell that spans rows is the value of each, unless a row has nothing else.
  void fill_merged_cells() {
    std::erase_if(spans_, [&](const auto& span) { return span.second.last_row < row_; });
    for (const auto& [column, span] : spans_) {
      if (width_ > 0) cell_in(column) = span.value;
    }
    for (; next_merge_ != merges_.end() && next_merge_->first <= row_; ++next_merge_) {
      const auto& [first, last] = next_merge_->second;
      const auto index = static_cast<std::size_t>(first.column - range_.first.column);
      if (first.row == row_ && index < width_) spans_[first.column] = {last.row, cells_[index]};
    }
  }

  [[noreturn]] void fail(std::string_view reason) const {
    throw damaged_workbook(setup_->label, reason);
  }

  std::shared_ptr<SheetSetup> setup_;
  Workbook& workbook_;
  CellRange range_;
  const Merges& merges_;
  Merges::const_iterator next_merge_;
  std::map<int, Span> spans_;  ///< By column.
  XmlReader xml_;
  std::string lines_;
  std::size_t taken_ = 0;
  int uncalculated_row_ = 0;

  int row_ = 0;
  std::vector<std::string> cells_;
  std::size_t width_ = 0;

  int column_ = 0;
  std::string type_;
  std::size_t style_ = 0;
  std::string value_;
  RichText inline_text_;
  bool in_value_ = false;
  bool has_formula_ = false;
};

}  // namespace

Content sheet_text(std::shared_ptr<Workbook> workbook, const Workbook::Sheet& sheet,
                   const std::optional<CellRange>& range, char decimal) {
  const std::string label = fmt::format("{}, sheet '{}'", workbook->path(), sheet.name);
  const auto setup = std::make_shared<SheetSetup>(
      SheetSetup{std::move(workbook), sheet.xml, label, range, decimal});
  return {label, [setup] { return std::make_unique<SheetSource>(setup); }, true};
}

bool has_cells(const Workbook::Sheet& sheet) {
  struct Finder : XmlReader::Handler {
    bool found = false;
    void open(const XmlElement& element) override {
      found = found || element.name == "v" || element.name == "is" || element.name == "f";
    }
  } finder;
  for (XmlReader reader(sheet.xml, finder); !finder.found && reader.advance();) {
  }
  return finder.found;
}

}  // namespace culvert::file
