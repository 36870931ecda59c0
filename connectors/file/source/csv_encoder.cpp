#include "connectors/file/source/csv_encoder.hpp"

#include <algorithm>
#include <cstring>

#include "connectors/file/text/json_reader.hpp"
#include "connectors/file/text/numbers.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/json_string.hpp"

namespace culvert::file {
namespace {

/// What a plain value adds to its text at most: two quotes, and the ":00" of an offset.
constexpr std::size_t max_added_bytes = 5;
constexpr Cell absent_cell{};

[[gnu::always_inline]] inline char* put(char* out, std::string_view text) {
  return bytes::copy(out, text);
}

/// Returns null if the text needs escapes. The reader has checked that it is UTF-8, so bytes
/// outside ASCII need none.
[[gnu::always_inline]] inline char* put_quoted(char* out, std::string_view text) {
  out[0] = out[text.size() + 1] = '"';
  const bool needs_escapes = bytes::copy_and_test(
      out + 1, text, [](auto c) { return ((c & -32) == 0) | (c == '"') | (c == '\\'); });
  return needs_escapes ? nullptr : out + text.size() + 2;
}

bool is_json(std::string_view text) {
  try {
    scan_json(text);
    return true;
  } catch (const Error&) {
    return false;
  }
}

}  // namespace

CsvEncoder::CsvEncoder(const CsvLayout& layout, const ColumnFormats& formats,
                       const Selection& selection, const Settings& settings)
    : settings_(settings),
      always_quoted_(layout.always_quoted),
      may_be_escaped_(layout.dialect.delimiter == '\t' && !layout.dialect.sheet &&
                      !settings.backslashes_settled) {
  for (std::size_t i = 0; i < layout.columns.size(); ++i) {
    const auto& [written, named] = layout.columns[i];
    std::string name(column_of(written, selection.aliases()));
    if (name != written && std::ranges::count(layout.columns, name, &CsvLayout::Column::name) > 0)
      name = written;
    if (!selection.wants(name)) continue;
    Column column{.index = i,
                  .name = name,
                  .key = ",",
                  .format = formats.contains(name) ? formats.at(name) : ColumnFormat(),
                  .declared = settings.type_of(written, layout.columns).has_value(),
                  .optional = !named && !selection.expects(name)};
    append_json_string(column.key, name);
    column.key += ':';
    fixed_bytes_ += column.key.size() + max_added_bytes;
    columns_.push_back(std::move(column));
  }
}

std::string_view CsvEncoder::encode(std::span<const Cell> cells, std::uint64_t offset) {
  // Room for the whole row, so that plain values are written without a check.
  std::size_t room = fixed_bytes_;
  for (const Cell& cell : cells) room += cell.text.size();
  if (row_.size() < room) row_.resize(room);
  char* out = row_.data();
  for (Column& column : columns_) {
    const Cell& cell = column.index < cells.size() ? cells[column.index] : absent_cell;
    if (column.optional && unpadded(cell.text).empty()) continue;
    out = put(out, column.key);
    if (settings_.is_null(cell) || (always_quoted_ && cell.text.empty())) {
      out = put(out, "null");
    } else if (char* end =
                   put_plain(out, column.format.type, column.format.alternative, cell.text)) {
      out = end;
    } else {
      value_.clear();
      if (column.format.type == ValueType::text || !respell(column, unpadded(cell.text))) {
        if (column.format.type != ValueType::text) column.misfits.add(offset);
        look_at_text(cell.text, offset);
        value_.clear();
        append_json_string(value_, cell.text);
      }
      const std::ptrdiff_t used = out - row_.data();
      room += value_.size();
      if (row_.size() < room) row_.resize(room);
      out = put(row_.data() + used, value_);
    }
  }
  return {row_.data(), out};
}

/// Writes a value that is already spelt as JSON has it. Returns null for any other.
[[gnu::always_inline]] inline char* CsvEncoder::put_plain(char* out, ValueType type,
                                                          bool alternative,
                                                          std::string_view text) const {
  switch (type) {
    case ValueType::text: return put_quoted(out, text);
    case ValueType::boolean: return text == "true" || text == "false" ? put(out, text) : nullptr;
    case ValueType::integer:
    case ValueType::number: {
      const int decimals = plain_decimals(text);
      return decimals == 0 || (decimals > 0 && !alternative) ? put(out, text) : nullptr;
    }
    default: break;
  }
  if (settings_.date_format || plain_date_type(text) != type) return nullptr;
  char* const end = put_quoted(out, text);
  if (type != ValueType::date) out[sizeof "YYYY-MM-DD"] = 'T';
  const char sign = text[text.size() - 3];
  const bool lacks_minutes = type == ValueType::timestamp_tz && (sign == '+' || sign == '-');
  return lacks_minutes ? put(end - 1, ":00\"") : end;
}

/// Notes the signs that a text is written in a way that a setting would undo. They all hold a quote
/// or a backslash, so plain values need no look.
void CsvEncoder::look_at_text(std::string_view text, std::uint64_t offset) {
  if (!settings_.unwrap && is_wrapped(text)) wrapped_.add(offset);
  if (!may_be_escaped_ || text.find('\\') == text.npos) return;
  escapes_.add(offset);
  for (std::size_t i = 0; (i = text.find('\\', i)) < text.size() - 1; i += 2) {
    may_be_escaped_ = may_be_escaped_ && std::string_view("\\nrtN0").find(text[i + 1]) != text.npos;
  }
}

/// Sets value_ to the JSON for `text`. Returns false if it is not of the column's type.
bool CsvEncoder::respell(const Column& column, std::string_view text) {
  if (text.empty()) {
    value_ = "null";
    return true;
  }
  switch (column.format.type) {
    case ValueType::boolean: {
      const std::optional<bool> value = read_boolean(text, column.declared);
      value_ = value.value_or(false) ? "true" : "false";
      return value.has_value();
    }
    case ValueType::integer:
    case ValueType::number: {
      const auto reading = read_number(text, column.format.decimal(), value_);
      return reading && (column.declared ||
                         !(reading->leading_zeros || reading->currency || reading->like_phone));
    }
    case ValueType::json:
      if (!is_json(text)) return false;
      append_on_one_line(value_, text);
      return true;
    default: return respell_date(column.format, text);
  }
}

bool CsvEncoder::respell_date(const ColumnFormat& format, std::string_view text) {
  value_ = '"';
  if (is_infinite_date(text)) {
    value_ += text;
  } else {
    std::optional<Temporal> value = format.spelling().empty()
                                        ? parse_temporal(text)
                                        : read_date(text, format.order(), settings_);
    if (!value) return false;
    if (format.type >= ValueType::timestamp && !value->nanos) value->nanos = 0;
    append_temporal(value_, *value);
  }
  value_ += '"';
  return true;
}

void CsvEncoder::report(const TextReader& text, Warnings& warnings) const {
  if (wrapped_.count > 0) {
    warnings.add(WarningCode::file_layout,
                 "{}: a value is wrapped as =\"...\" for Excel, and was stored so. Set `unwrap` to "
                 "true for the text inside, or to false",
                 wrapped_.places(text));
  }
  if (may_be_escaped_ && escapes_.count > 0) {
    warnings.add(
        WarningCode::file_layout,
        "{}: backslashes look like the escapes of COPY or OUTFILE, and were stored as they "
        "are. Set `quoting` to escaped if so, or else to doubled",
        escapes_.places(text));
  }
  for (const Column& column : columns_) {
    if (column.misfits.count == 0) continue;
    warnings.add(WarningCode::file_types,
                 "{}: the value in column '{}' is not of type {}, and was passed on as text",
                 column.misfits.places(text), column.name, to_string(column.format.type));
  }
}

}  // namespace culvert::file
