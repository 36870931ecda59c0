#include "connectors/file/text/csv_reader.hpp"

namespace culvert::file {

using Outcome = CsvSplitter::Outcome;

bool CsvReader::next() {
  while (true) {
    const std::string_view window = text_.window();
    if (window.empty() && text_.ended()) return false;
    const Outcome outcome = splitter_.split(window, text_.ended());
    if (outcome == Outcome::row) {
      row_ = window.substr(0, splitter_.size());
      text_.consume(row_.size());
      return true;
    }
    if (outcome != Outcome::needs_more) {
      reject(outcome);
    } else if (window.size() <= max_row_bytes_) {
      text_.extend();
    } else {
      throw text_.fault(
          text_.offset(),
          fmt::format("the row is longer than the limit of {} MiB. Look for a quote that is never "
                      "closed, or set `quoting: none`",
                      max_row_bytes_ >> 20));
    }
  }
}

/// Throws, or passes over the row up to the end of the line that holds its faulty field.
void CsvReader::reject(Outcome outcome) {
  const std::size_t field = splitter_.size();
  if (outcome == Outcome::too_wide) {
    throw text_.fault(
        text_.offset(),
        fmt::format("the row has more than {} fields. Check `delimiter`", CsvSplitter::max_cells));
  }
  const std::string_view reason =
      outcome == Outcome::unclosed_quote
          ? "a quote is opened and never closed. Close it, or set `quoting: none` if quotes are "
            "ordinary text in this file"
          : "text follows the quote that closes a field. If the quotes inside fields are not "
            "doubled, set `quoting` to lenient, or to backslash (for \\\") or none";
  if (!skip_) throw text_.fault(text_.offset() + field, reason);
  const std::size_t size = text_.next_line(field);
  skip_(text_.offset(), text_.window().substr(0, size), reason);
  text_.consume(size);
}

}  // namespace culvert::file
