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
    if (outcome != Outcome::needs_more || window.size() > max_row_bytes_) throw fault(outcome);
    text_.extend();
  }
}

Error CsvReader::fault(Outcome outcome) const {
  const std::uint64_t field = text_.offset() + splitter_.size();
  switch (outcome) {
    case Outcome::unclosed_quote:
      return text_.fault(field,
                         "a quote is opened and never closed. Close it, or set `quoting: none` if "
                         "quotes are ordinary text in this file");
    case Outcome::text_after_quote:
      return text_.fault(field,
                         "text follows the quote that closes a field. Double the quotes inside the "
                         "field, or set `quoting` to backslash (for \\\") or none");
    case Outcome::too_wide:
      return text_.fault(field, fmt::format("the row has more than {} fields. Check `delimiter`",
                                            CsvSplitter::max_cells));
    default:
      return text_.fault(
          text_.offset(),
          fmt::format("the row is longer than the limit of {} MiB. Look for a quote that is never "
                      "closed, or set `quoting: none`",
                      max_row_bytes_ >> 20));
  }
}

}  // namespace culvert::file
