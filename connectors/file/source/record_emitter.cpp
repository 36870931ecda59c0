#include "connectors/file/source/record_emitter.hpp"

#include <algorithm>

#include "connectors/file/source/survey.hpp"
#include "connectors/file/text/json_reader.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

constexpr std::size_t max_reported_fields = 10;

}  // namespace

RecordEmitter::RecordEmitter(const ConfiguredStream& stream, const Settings& settings, Emitter& out,
                             Warnings& warnings)
    : settings_(settings),
      selection_(stream),
      writer_(out, stream.id()),
      warnings_(warnings),
      may_have_new_fields_(SurveyNote::from_schema(stream.stream.json_schema).has_value()) {}

void RecordEmitter::prepare(const std::vector<SourceFile>& files, bool surveyed, Json& marks) {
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
    CsvSurvey survey(settings_, &fields);
    for (const SourceFile& file : files) {
      read_steadily(file, settings_, [&](TextReader& text) {
        if (!holds_json(text, settings_)) survey.add(text, file);
      });
    }
    for (const auto& [name, format] : survey.columns(warnings_)) formats_[name] = format;
  }
  if (!files.empty()) note_decimal_marks(marks);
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

void RecordEmitter::emit(const SourceFile& file) {
  origin_ = selection_.origin_members(file);
  read_steadily(file, settings_, [&](TextReader& text) {
    holds_json(text, settings_) ? emit_json(text) : emit_csv(text);
  });
}

void RecordEmitter::emit_csv(TextReader& text) {
  const CsvLayout layout = enter_table(text, settings_);
  for (const CsvLayout::Column& column : layout.columns) {
    if (column.named) check_expected(column.name, text);
  }
  CsvTable table(text, layout, settings_);
  CsvEncoder encoder(layout, formats_, selection_, settings_);
  while (table.next()) emit_members(encoder.encode(table.cells(), table.offset()));
  table.report(warnings_);
  encoder.report(text, warnings_);
}

void RecordEmitter::emit_json(TextReader& text) {
  const bool verbatim = selection_.wants_everything() && !may_have_new_fields_;
  std::string members;
  std::string scratch;
  read_json_records(text, settings_.records_path, [&](std::string_view record) {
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
      const std::string_view name = key.value(scratch);
      check_expected(name, text);
      if (!selection_.wants(name)) continue;
      append_on_one_line(members.append(1, ',').append(key.text).append(1, ':'), value.text);
    }
    emit_members(members);
  });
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
                "{}: the field '{}' is not in the catalog, and is {}", text.path(), name,
                selection_.wants(name) ? "passed on without a type" : "left out");
}

}  // namespace culvert::file
