#include "connectors/postgres/destination/copy/copy_format.hpp"
#include "connectors/postgres/destination/postgres_dialect.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::postgres {
namespace {

std::string bytea_input(std::string_view bytes) {
  std::string text = "\\x";
  append_hex(text, bytes);
  return text;
}

class TextFormat final : public CopyFormat {
 public:
  explicit TextFormat(const std::vector<Column>& columns) {
    for (const Column& column : columns) {
      const std::string type = base_type(column);
      const bool is_array = type.ends_with("[]");
      const std::string element = is_array ? type.substr(0, type.size() - 2) : type;
      kinds_.push_back({column.type, is_array, element == "bytea",
                        element == "json" || element == "jsonb", element == "box" ? ';' : ','});
    }
  }

  std::string_view name() const override { return "text"; }
  std::string_view header() const override { return ""; }

  bool encode(const RowBatch& batch, ByteBuffer& out) override {
    RowBatch::Reader cells(batch);
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      for (const Kind& kind : kinds_) {
        const Cell cell = cells.next();
        is_null(cell) ? out.append("\\N") : append_escaped(out, input_text(cell, kind));
        out.append(&kind == &kinds_.back() ? '\n' : '\t');
      }
    }
    return true;
  }

 private:
  struct Kind {
    LogicalType type;
    bool is_array;
    bool is_bytea;
    bool is_json;
    char delimiter;
  };

  std::string_view input_text(const Cell& typed, const Kind& kind) {
    if (!std::holds_alternative<std::string_view>(typed))
      return input_ = to_text(typed, kind.type.kind);
    const std::string_view cell = std::get<std::string_view>(typed);
    if (kind.type.form == LogicalType::Form::bytes) return input_ = bytea_input(cell);
    if (!kind.is_array) return kind.is_bytea ? input_ = bytea_input(decode_base64(cell)) : cell;
    const JsonSlice value = scan_json(cell);
    // A string is the literal itself, for arrays that JSON cannot describe.
    if (value.kind != JsonKind::array) return value.value(unescaped_);
    input_.clear();
    append_array(value, kind);
    return input_;
  }

  void append_array(const JsonSlice& array, const Kind& kind) {
    input_ += '{';
    JsonScanner scanner(array.text);
    for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
      if (input_.back() != '{') input_ += kind.delimiter;
      const JsonSlice item = scanner.value();
      if (item.kind == JsonKind::null) {
        input_ += "NULL";
      } else if (kind.is_json) {
        append_element(item.text);
      } else if (item.kind == JsonKind::array) {
        append_array(item, kind);
      } else {
        const std::string_view text = item.value(unescaped_);
        kind.is_bytea ? append_element(bytea_input(decode_base64(text))) : append_element(text);
      }
    }
    input_ += '}';
  }

  void append_element(std::string_view text) {
    input_ += '"';
    for (const char c : text) {
      if (c == '"' || c == '\\') input_ += '\\';
      input_ += c;
    }
    input_ += '"';
  }

  static void append_escaped(ByteBuffer& out, std::string_view text) {
    char* next = out.extend(text.size() * 2);
    for (const char c : text) {
      const char escape = c == '\\'   ? c
                          : c == '\t' ? 't'
                          : c == '\n' ? 'n'
                          : c == '\r' ? 'r'
                                      : '\0';
      if (escape != '\0') *next++ = '\\';
      *next++ = escape != '\0' ? escape : c;
    }
    out.truncate(static_cast<std::size_t>(next - out.data()));
  }

  std::vector<Kind> kinds_;
  std::string input_;
  std::string unescaped_;
};

}  // namespace

std::unique_ptr<CopyFormat> text_format(const std::vector<Column>& columns) {
  return std::make_unique<TextFormat>(columns);
}

}  // namespace culvert::postgres
