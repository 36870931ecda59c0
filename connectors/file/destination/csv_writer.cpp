#include <algorithm>
#include <map>
#include <set>

#include "connectors/file/bytes/packed_file.hpp"
#include "connectors/file/destination/stream_writer.hpp"
#include "connectors/file/text/csv_layout.hpp"
#include "connectors/file/text/csv_reader.hpp"
#include "connectors/file/text/numbers.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

bool is_formula(std::string_view text) {
  const std::string_view start = trim(text);
  if (start.size() < 2 ||
      (start[0] != '=' && start[0] != '+' && start[0] != '-' && start[0] != '@')) {
    return false;
  }
  return !is_json_number(text) && !is_non_finite(text) && text != "-infinity";
}

bool has_decimal_comma(std::string_view text) {
  std::string json;
  return text.find(',') != std::string_view::npos && read_number(text, ',', json) &&
         !read_number(text, '.', json);
}

std::string_view without_line_break(std::string_view row) {
  if (row.ends_with('\n')) row.remove_suffix(1);
  if (row.ends_with('\r')) row.remove_suffix(1);
  return row;
}

class CsvWriter : public StreamWriter {
 public:
  CsvWriter(TextSink& file, const Target& target, bool append, const Json& schema)
      : file_(file),
        target_(target),
        append_(append),
        delimiter_(target.delimiter.value_or(target.format == Format::tsv ? '\t' : ',')) {
    std::vector<std::string> names;
    for (const Field& field : parse_schema(schema).children) names.push_back(field.name);
    if (!names.empty()) start(names);
  }

  void write(const RecordView& record) override {
    if (columns_.empty()) start(names_in(record));
    values_.assign(columns_.size(), nullptr);
    std::size_t expected = 0;
    for (const JsonMember& field : record.fields) {
      const std::string_view name = field.key.value(scratch_);
      if (expected >= columns_.size() || columns_[expected] != name) {
        const auto found = indexes_.find(name);
        if (found == indexes_.end()) {
          if (field.value.kind != JsonKind::null) leave_out(name);
          continue;
        }
        expected = found->second;
      }
      values_[expected++] = &field.value;
    }
    line_.clear();
    for (const JsonSlice* const& value : values_) {
      if (&value != values_.data()) line_ += delimiter_;
      if (value != nullptr && value->kind != JsonKind::null)
        append_value(*value, static_cast<std::size_t>(&value - values_.data()));
    }
    // Most readers pass over an empty line.
    if (line_.empty() && !target_.has_empty_lines) line_ = "\"\"";
    file_.write(line_ += line_break_);
  }

  void finish() override {}

 private:
  /// For a stream whose schema declares no fields.
  std::vector<std::string> names_in(const RecordView& record) {
    std::vector<std::string> names;
    for (const JsonMember& field : record.fields) names.emplace_back(field.key.value(scratch_));
    if (!names.empty()) return names;
    throw Error(ErrorKind::data,
                "{}: the stream has no fields to make columns of. Write JSON Lines", file_.path());
  }

  void start(const std::vector<std::string>& names) {
    if (append_ && continue_old_file(names)) return;
    line_.clear();
    add_columns(names);
    file_.write(line_ += line_break_);
  }

  /// Appends to line_ the names that are not columns yet.
  void add_columns(const std::vector<std::string>& names) {
    for (const std::string& name : names) {
      if (!indexes_.emplace(name, columns_.size()).second) continue;
      if (!columns_.empty()) line_ += delimiter_;
      columns_.push_back(name);
      append_text(name);
    }
  }

  /// Copies the old rows, in whose order, delimiter, decimal marks and line breaks the new ones
  /// follow. New fields become columns at the end. Returns false if the file is empty.
  bool continue_old_file(const std::vector<std::string>& names) {
    TextReader text(PackedFile(RawFile::at(file_.path())).content(), "");
    const CsvLayout layout = detect_layout(
        text, {.delimiter = target_.delimiter, .usual_delimiter = delimiter_, .header = true});
    if (text.has_byte_order_mark()) file_.write("\uFEFF");
    file_.write(text.window().substr(0, layout.header_offset));
    text.consume(layout.header_offset);
    CsvReader rows(text, layout.dialect);
    while (layout.columns.empty()) {
      if (!rows.next()) return false;
    }
    delimiter_ = layout.dialect.delimiter;
    adopt_columns(layout, names);

    rows.next();
    if (rows.as_written().ends_with("\r\n")) line_break_ = "\r\n";
    line_ = without_line_break(rows.as_written());
    add_columns(names);
    file_.write(line_ += line_break_);
    while (rows.next()) {
      line_ = without_line_break(rows.as_written());
      const std::size_t width = rows.cells().size();
      for (std::size_t i = 0; i < width; ++i) {
        if (has_decimal_comma(rows.cells()[i].text)) decimal_commas_.insert(i);
      }
      if (!line_.empty() && width < columns_.size())
        line_.append(columns_.size() - width, delimiter_);
      file_.write(line_ += line_break_);
    }
    return true;
  }

  void adopt_columns(const CsvLayout& layout, const std::vector<std::string>& names) {
    bool related = false;
    for (const std::string& written : layout.header) {
      const std::string& tidied = layout.columns[columns_.size()].name;
      auto name = std::ranges::find(names, written);
      if (name == names.end() && written.starts_with('\'')) {
        name = std::ranges::find(names, written.substr(1));
      }
      if (name == names.end()) name = std::ranges::find(names, tidied);
      related |= name != names.end();
      indexes_.emplace(name == names.end() ? tidied : *name, columns_.size());
      columns_.push_back(name == names.end() ? tidied : *name);
    }
    if (related) return;
    throw Error(ErrorKind::configuration,
                "cannot append to {}: its header names none of the stream's fields. Choose another "
                "file, or overwrite it",
                file_.path());
  }

  void append_value(const JsonSlice& value, std::size_t column) {
    std::string_view text = value.value(scratch_);
    if (value.kind == JsonKind::number && decimal_commas_.contains(column)) {
      return append_cell(replace_all(text, ".", ","), false);
    }
    if (value.irregular) {
      storable_.clear();
      if (append_storable_text(storable_, text)) ++changed_values_;
      text = storable_;
    }
    append_text(text);
  }

  void append_text(std::string_view text) {
    const bool formula = target_.escape_formulas && is_formula(text);
    if (formula) {
      ++escaped_formulas_;
      ++changed_values_;
    }
    append_cell(text, formula);
  }

  void append_cell(std::string_view text, bool formula) {
    // A spreadsheet may cut at another delimiter than ours, and run what follows it.
    const auto is_special = [&](char c) {
      return c == delimiter_ || c == '"' || c == ';' || c == ',' ||
             static_cast<unsigned char>(c) < ' ';
    };
    const bool quoted = unpadded(text).size() != text.size() || text.empty() ||
                        std::ranges::any_of(text, is_special);
    if (quoted) line_ += '"';
    if (formula) line_ += '\'';
    for (std::size_t quote = 0; quoted && (quote = text.find('"')) != std::string_view::npos;) {
      line_.append(text.substr(0, quote + 1)) += '"';
      text.remove_prefix(quote + 1);
    }
    line_ += text;
    if (quoted) line_ += '"';
  }

  void leave_out(std::string_view name) {
    ++changed_values_;
    if (values_left_out_++ == 0) first_field_left_out_ = name;
  }

  TextSink& file_;
  const Target& target_;
  bool append_;
  char delimiter_;
  std::string_view line_break_ = "\n";
  std::vector<std::string> columns_;
  std::map<std::string, std::size_t, std::less<>> indexes_;
  std::set<std::size_t> decimal_commas_;  ///< The columns that have them.

  std::vector<const JsonSlice*> values_;
  std::string line_;
  std::string scratch_;
  std::string storable_;
};

}  // namespace

std::unique_ptr<StreamWriter> make_csv_writer(TextSink& file, const Target& target, bool append,
                                              const Json& schema) {
  return std::make_unique<CsvWriter>(file, target, append, schema);
}

}  // namespace culvert::file
