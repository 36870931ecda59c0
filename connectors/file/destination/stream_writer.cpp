#include "connectors/file/destination/stream_writer.hpp"

namespace culvert::file {

std::vector<Warning> StreamWriter::warnings(const StreamId& stream) const {
  std::vector<Warning> found;
  if (escaped_formulas_ > 0) {
    found.push_back(Warning::about(
        stream, WarningCode::escaped_formulas,
        fmt::format("{} of its texts got an apostrophe in front, so that spreadsheets do not run "
                    "them; `escape_formulas: false` leaves them alone",
                    escaped_formulas_)));
  }
  if (values_left_out_ > 0) {
    found.push_back(Warning::about(
        stream, WarningCode::undeclared_fields,
        fmt::format("fields that its schema does not declare, such as '{}', have no column and "
                    "were left out; JSON Lines keeps them",
                    first_field_left_out_)));
  }
  if (changed_values_ > escaped_formulas_ + values_left_out_) {
    found.push_back(Warning::about(stream, WarningCode::changed_values,
                                   "some texts are not valid Unicode, and were written with U+FFFD "
                                   "in those places. Check the source's encoding"));
  }
  return found;
}

}  // namespace culvert::file
