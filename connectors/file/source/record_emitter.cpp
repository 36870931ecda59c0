#include "connectors/file/source/record_emitter.hpp"

#include <algorithm>

#include "connectors/file/source/survey.hpp"
#include "connectors/file/text/json_reader.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/json_string.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::size_t max_reported_fields = 10;
constexpr std::size_t max_skipped_row_bytes = std::size_t{1} << 20;

}  // namespace

RecordEmitter::RecordEmitter(const ConfiguredStream& stream, const Settings& settings, Emitter& out,
                             Warnings& warnings)
    : stream_(stream),
      settings_(settings),
      out_(out),
      selection_(stream),
      writer_(out, stream.id()),
      warnings_(warnings),
      may_have_new_fields_(SurveyNote::from_schema(stream.stream.json_schema).has_value()) {}

void RecordEmitter::prepare(const StreamFiles& files, bool surveyed, Json& marks) {
  may_have_new_fields_ &= !surveyed;
  bool complete = true;
  std::map<std::string, CsvSurvey::Known> fields = selection_.fields();
  for (auto& [name, known] : fields) {
    formats_[name] = known.format.value_or(ColumnFormat{known.type});
    complete &=
        formats_[name].spelling().empty() || (surveyed && known.format) || !selection_.wants(name);
    // Without the earlier files, discovery takes "1.200" for a fraction.
    if (marks[name] == "," && known.type == ValueType::number && !formats_[name].alternative) {
      known.format = {known.type, true};
      complete = false;
    }
  }
  if (!complete) {
    for (const auto& [written, name] : selection_.aliases()) {
      if (fields.contains(name)) fields.emplace(written, fields.at(name));
    }
    CsvSurvey survey(settings_, &fields);
    files.read_all([&](TextReader& text, const SourceFile& file, const FilePart& /*part*/) {
      if (!holds_json(text, settings_)) survey.add(text, file.size);
    });
    for (const CsvSurvey::Result& column : survey.columns(selection_.aliases(), {}, warnings_)) {
      formats_[column.name] = column.format;
    }
  }
  if (files.files.empty()) return;
  note_decimal_marks(marks);
  if (is_keyed(stream_.load_mode())) warn_of_padded_keys();
}

/// The twin of a key such as 1.10 may come in another run, and would replace its row.
void RecordEmitter::warn_of_padded_keys() {
  for (const FieldPath& key : stream_.primary_key) {
    if (key.empty() || !is_padded(stream_.stream.json_schema["properties"][key[0]])) continue;
    warnings_.add(
        WarningCode::file_types,
        "the key '{}' is read as a number, so 1.10 and 1.1 would be one row. Set its type in "
        "`types`: text if they are codes, or number",
        key[0]);
  }
}

void RecordEmitter::note_decimal_marks(Json& marks) {
  for (const auto& [name, format] : formats_) {
    const bool shows_mark = format.type == ValueType::number ||
                            (format.type == ValueType::integer && format.alternative);
    if (!shows_mark || !selection_.fields().contains(name) || !selection_.fields().at(name).format)
      continue;
    const std::string mark(1, format.decimal());
    if (marks.contains(name) && marks[name] != mark) {
      warnings_.add(
          WarningCode::file_types,
          "column '{}' now has the decimal mark '{}', and earlier rows were read with '{}'. If "
          "that was wrong, set `decimal` and run `culvert reset`",
          name, mark, marks[name].text());
    }
    marks.set(name, mark);
  }
}

void RecordEmitter::emit(TextReader& text, const SourceFile& file, const FilePart& part) {
  origin_ = selection_.origin_members(file, part);
  Tally skipped;
  std::string first_reason;
  BadRowHandler skip;
  if (settings_.skips_bad_rows) {
    skip = [&](std::uint64_t offset, std::string_view row, std::string_view reason) {
      if (skipped.count == 0) first_reason = reason;
      skipped.add(offset);
      out_.send(SkippedRow{
          stream_.id(), text.label(), text.line_at(offset), std::string(reason),
          abbreviated(row.substr(0, row.find_last_not_of("\r\n") + 1), max_skipped_row_bytes)}
                    .to_message());
    };
  }
  holds_json(text, settings_) ? emit_json(text, skip) : emit_csv(text, skip);
  if (skipped.count == 0) return;
  warnings_.add(WarningCode::rows_skipped,
                "{}: {} skipped, and saved under skipped/ in Culvert's home. {}: {}", text.label(),
                skipped.count == 1 ? "1 row was" : fmt::format("{} rows were", skipped.count),
                text.place(skipped.first_offset), first_reason);
}

void RecordEmitter::emit_csv(TextReader& text, const BadRowHandler& skip) {
  const CsvLayout layout = enter_table(text, settings_);
  for (const CsvLayout::Column& column : layout.columns) {
    if (column.named) check_expected(column_of(column.name, selection_.aliases()), text);
  }
  CsvTable table(text, layout, settings_, skip);
  CsvEncoder encoder(layout, formats_, selection_, settings_);
  while (table.next()) emit_members(encoder.encode(table.cells(), table.offset()));
  table.report(warnings_);
  encoder.report(text, warnings_);
}

void RecordEmitter::emit_json(TextReader& text, const BadRowHandler& skip) {
  const bool verbatim = selection_.wants_everything() && !may_have_new_fields_;
  std::string members;
  std::string scratch;
  const auto emit_record = [&](std::string_view record) {
    members.clear();
    if (verbatim) {
      const std::string_view inside = trim(record.substr(1, record.size() - 2));
      if (!inside.empty()) append_on_one_line(members += ',', inside);
      return emit_members(members);
    }
    JsonScanner scanner(record);
    for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
      const JsonSlice key = scanner.key();
      const JsonSlice value = scanner.value();
      const std::string_view written = key.value(scratch);
      const std::string_view name = column_of(written, selection_.aliases());
      check_expected(name, text);
      if (!selection_.wants(name)) continue;
      members += ',';
      if (name == written) {
        members += key.text;
      } else {
        append_json_string(members, name);
      }
      append_on_one_line(members += ':', value.text);
    }
    emit_members(members);
  };
  read_json_records(text, settings_.json, emit_record, skip);
}

/// Each of `members` follows a comma.
void RecordEmitter::emit_members(std::string_view members) {
  std::string& out = writer_.begin();
  const std::size_t start = out.size();
  out += members;
  if (!origin_.empty()) out += origin_;
  if (out.size() == start) out += ',';
  out[start] = '{';
  out += '}';
  writer_.end();
}

void RecordEmitter::check_expected(std::string_view name, const TextReader& text) {
  if (!may_have_new_fields_ || selection_.expects(name)) return;
  if (new_fields_.size() == max_reported_fields || !new_fields_.emplace(name).second) return;
  warnings_.add(WarningCode::undeclared_fields,
                "{}: the field '{}' is not in the catalog, and is {}", text.label(), name,
                selection_.wants(name) ? "passed on without a type" : "left out");
}

}  // namespace culvert::file
