#include "connectors/file/source/csv_survey.hpp"

#include <algorithm>
#include <future>
#include <thread>

#include "connectors/file/source/csv_table.hpp"

namespace culvert::file {
namespace {

/// Below this size a part is not worth a thread.
constexpr std::uint64_t min_part_bytes = std::uint64_t{1} << 20;
constexpr std::uint64_t max_parts = 8;
/// A part that starts inside a quoted field can take the rest of the file for one row.
constexpr std::size_t max_guessed_row_bytes = std::size_t{1} << 20;

/// The rows of a file that start between two offsets.
struct Part {
  std::vector<ColumnEvidence> columns;
  std::int64_t rows = 0;
  std::uint64_t start = 0;
  std::uint64_t end = 0;  ///< Where the next row starts.

  void scan(TextReader& text, CsvTable& table, std::uint64_t limit) {
    while (table.next(limit)) {
      ++rows;
      ColumnEvidence* column = columns.data();
      for (const Cell& cell : table.cells()) {
        if (!column->settled()) column->observe(cell, table.offset());
        ++column;
      }
    }
    end = text.offset();
  }

  void append(const Part& next) {
    for (std::size_t i = 0; i < columns.size(); ++i) columns[i].merge(next.columns[i]);
    rows += next.rows;
    end = next.end;
  }
};

/// Scans from the first line break at or after `from`, in the hope that it ends a row. Empty if
/// that leads to a fault, which may be no fault of the file.
std::optional<Part> scan_guessing(const std::string& path, const CsvLayout& layout,
                                  const Settings& settings, Part part, std::uint64_t from,
                                  std::uint64_t limit) {
  try {
    TextReader text(path, settings.encoding);
    text.seek(from - 1);
    if (!CsvReader(text, {layout.dialect.delimiter, Quoting::none}, max_guessed_row_bytes).next()) {
      return std::nullopt;
    }
    part.start = text.offset();
    CsvTable table(text, layout, settings, max_guessed_row_bytes);
    part.scan(text, table, limit);
    return part;
  } catch (const Error&) {
    return std::nullopt;
  }
}

/// Scans a large file in parts at once. A part counts only if it began exactly where the one before
/// it ended; otherwise it is scanned again from there.
void scan_file(TextReader& text, std::uint64_t size, const CsvLayout& layout,
               const Settings& settings, Part& whole) {
  const std::uint64_t cores = std::max(std::thread::hardware_concurrency(), 2U);
  std::uint64_t count = std::min({size / min_part_bytes, cores, max_parts});
  if (count < 2 || !text.seek(layout.data_offset)) count = 1;
  const auto boundary = [&](std::uint64_t part) {
    return part == count ? UINT64_MAX : size / count * part;
  };
  std::vector<std::future<std::optional<Part>>> guesses;
  for (std::uint64_t part = 1; part < count; ++part) {
    guesses.push_back(std::async(std::launch::async, scan_guessing, text.path(), std::cref(layout),
                                 std::cref(settings), whole, boundary(part), boundary(part + 1)));
  }
  CsvTable table(text, layout, settings);
  whole.scan(text, table, boundary(1));
  for (std::uint64_t part = 1; part < count; ++part) {
    const std::optional<Part> guess = guesses[part - 1].get();
    if (guess && guess->start == whole.end) {
      whole.append(*guess);
    } else {
      text.seek(whole.end);
      whole.scan(text, table, boundary(part + 1));
    }
  }
}

}  // namespace

std::optional<ValueType> CsvSurvey::declared_type(const std::string& name) const {
  if (known_ != nullptr) return known_->contains(name) ? known_->at(name).type : ValueType::text;
  const auto found = settings_.types.find(name);
  return found == settings_.types.end() ? std::nullopt : std::optional(found->second);
}

bool CsvSurvey::is_unobserved(const std::string& name) const {
  return !columns_[indexes_.at(name)].evidence.has_values() && !declared_type(name);
}

CsvSurvey::Column& CsvSurvey::column(const std::string& name) {
  const auto [entry, added] = indexes_.emplace(name, columns_.size());
  if (added) columns_.push_back({name, false, {settings_, declared_type(name)}});
  return columns_[entry->second];
}

std::int64_t CsvSurvey::add(TextReader& text, const SourceFile& file) {
  const CsvLayout layout = enter_table(text, settings_);
  semicolons_ |= layout.dialect.delimiter == ';';
  Part whole;
  for (const CsvLayout::Column& own : layout.columns) {
    Column& shared = column(own.name);
    shared.named |= own.named || layout.header.empty();
    // A settled column stays so; any other starts afresh, since merging adds up counts.
    whole.columns.push_back(shared.evidence.settled()
                                ? shared.evidence
                                : ColumnEvidence(settings_, declared_type(own.name)));
  }
  scan_file(text, file.size, layout, settings_, whole);
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    Column& shared = column(layout.columns[i].name);
    if (shared.evidence.settled()) continue;
    if (shared.evidence.strays().count == 0) shared.first_stray_file = file.path;
    shared.evidence.merge(whole.columns[i]);
  }
  return whole.rows;
}

std::vector<std::pair<std::string, ColumnFormat>> CsvSurvey::columns(Warnings& warnings) const {
  const auto any_shows = [&](char mark) {
    return std::ranges::any_of(columns_,
                               [&](const Column& one) { return one.evidence.shows_decimal(mark); });
  };
  ColumnEvidence::Context context{.decimal_commas =
                                      any_shows(',') || (semicolons_ && !any_shows('.'))};
  std::vector<std::pair<std::string, ColumnFormat>> result;
  for (const auto& [name, named, evidence, first_stray_file] : columns_) {
    if (!named && !evidence.has_values()) continue;
    const bool known = known_ != nullptr && known_->contains(name);
    context.earlier = known ? known_->at(name).format : std::nullopt;
    const auto [format, doubt, blames_strays] = evidence.verdict(context);
    if (!doubt.empty() && declared_type(name)) {
      throw Error(ErrorKind::configuration, "column '{}' cannot be read as {}: {}", name,
                  to_string(format.type), doubt);
    }
    if (blames_strays) {
      const TextReader text(first_stray_file, settings_.encoding);
      warnings.add(WarningCode::file_types, "{}: column '{}' stays text: {}",
                   text.place(evidence.strays().first_offset), name, doubt);
    } else if (!doubt.empty()) {
      warnings.add(WarningCode::file_types, "column '{}' stays text: {}", name, doubt);
    }
    if (!named && known_ == nullptr) {
      warnings.add(WarningCode::file_layout,
                   "a column has no name in the header, and is called '{}'. If the header is "
                   "another row, set `skip_rows`",
                   name);
    }
    result.emplace_back(name, format);
  }
  return result;
}

}  // namespace culvert::file
