// Any bytes are either refused with an Error or read as valid JSON that fits the inferred types.

#include <sys/mman.h>

#include <cstdint>

#include "connectors/file/source/csv_encoder.hpp"
#include "connectors/file/source/survey.hpp"
#include "connectors/file/text/dates.hpp"
#include "connectors/file/text/numbers.hpp"
#include "protocol/json_scanner.hpp"
#include "support/files.hpp"
#include "tests/fuzz/require.hpp"

namespace {

using namespace culvert;
using namespace culvert::file;

/// A row that is complete in a prefix of the text is the same row in all of it.
void check_cut_anywhere(std::string_view text) {
  for (const Quoting quoting :
       {Quoting::doubled, Quoting::backslash, Quoting::none, Quoting::escaped, Quoting::lenient}) {
    CsvSplitter whole({'\t', quoting});
    CsvSplitter part({'\t', quoting});
    const auto outcome = part.split(text.substr(0, text.size() / 2), false);
    if (outcome == CsvSplitter::Outcome::needs_more) continue;
    require(whole.split(text, true) == outcome && whole.size() == part.size());
  }
}

bool fits(const JsonSlice& value, ValueType type) {
  std::string scratch;
  const std::string_view text = value.value(scratch);
  if (value.kind == JsonKind::null) return true;
  switch (type) {
    case ValueType::text: return value.kind == JsonKind::string;
    case ValueType::boolean: return value.kind == JsonKind::boolean;
    case ValueType::integer: return value.kind == JsonKind::number;
    case ValueType::number: return value.kind == JsonKind::number || is_non_finite(text);
    default: break;
  }
  const std::optional<Temporal> date = parse_temporal(text);
  return date ? type_of(*date) == type : is_infinite_date(text);
}

void check_row(std::string_view members, const ColumnFormats& formats) try {
  const std::string record = "{" + std::string(members.substr(members.empty() ? 0 : 1)) + "}";
  JsonScanner scanner(record);
  std::string scratch;
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const ValueType type = formats.at(std::string(scanner.key().value(scratch))).type;
    require(fits(scanner.value(), type));
  }
  scanner.finish();
} catch (const Error&) {
  std::abort();
}

void check_file(const SourceFile& file) {
  Warnings warnings;
  const Settings settings;
  ColumnFormats formats;
  try {
    TextReader text(plain_content(file.raw()), "");
    CsvSurvey survey(settings);
    survey.add(text, file.size);
    for (const auto& column : survey.columns({}, {}, warnings))
      formats[column.name] = column.format;
  } catch (const Error&) {
    return;
  }
  // What the survey accepted must be read without an Error.
  TextReader text(plain_content(file.raw()), "");
  const CsvLayout layout = enter_table(text, settings);
  CsvTable table(text, layout, settings, {});
  CsvEncoder encoder(layout, formats, Selection(ConfiguredStream()), settings);
  while (table.next()) check_row(encoder.encode(table.cells(), table.offset()), formats);
}

}  // namespace

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  check_cut_anywhere(bytes);
  const FileDescriptor file(::memfd_create("input", MFD_CLOEXEC));
  write_all(file.get(), bytes, "the input");
  check_file({.path = fmt::format("/proc/self/fd/{}", file.get()), .size = size});
  return 0;
}
