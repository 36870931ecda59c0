#include "connectors/file/bytes/packed_file.hpp"
#include "connectors/file/destination/stream_writer.hpp"
#include "connectors/file/text/numbers.hpp"
#include "connectors/file/text/text_reader.hpp"
#include "protocol/json_string.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

class JsonWriter : public StreamWriter {
 public:
  JsonWriter(TextSink& file, bool array, bool append) : file_(file), array_(array) {
    if (append) copy_old_lines();
    if (array) file_.write("[");
  }

  void write(const RecordView& record) override {
    if (array_) file_.write(std::exchange(separator_, ",\n"));
    if (record.data.irregular) {
      line_.clear();
      append_strict(record.data);
    }
    file_.write(record.data.irregular ? line_ : record.data.text);
    if (!array_) file_.write("\n");
  }

  void finish() override {
    if (array_) file_.write("\n]\n");
  }

 private:
  void copy_old_lines() {
    TextReader text(PackedFile(RawFile::at(file_.path())).content(), "");
    char last = '\n';
    while (!text.ended()) {
      text.extend();
      if (!text.window().empty()) last = text.window().back();
      file_.write(text.window());
      text.consume(text.window().size());
    }
    if (last != '\n') file_.write("\n");
  }

  /// Records may hold bare NaN and stray bytes, which other programs' parsers refuse. Unlike a
  /// database, a file can hold U+0000 and numbers of any size.
  void append_strict(const JsonSlice& value) {
    JsonScanner scanner(value.text);
    const char* separator = "";
    if (value.kind == JsonKind::object) {
      line_ += '{';
      for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
        line_ += std::exchange(separator, ",");
        append_strict(scanner.key());
        line_ += ':';
        append_strict(scanner.value());
      }
      line_ += '}';
    } else if (value.kind == JsonKind::array) {
      line_ += '[';
      for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
        line_ += std::exchange(separator, ",");
        append_strict(scanner.value());
      }
      line_ += ']';
    } else if (!is_valid_utf8(value.text)) {
      append_repaired_json(line_, value);
      ++changed_values_;
    } else if (is_non_finite(value.text)) {
      append_json_string(line_, value.text);
    } else {
      line_ += value.text;
    }
  }

  TextSink& file_;
  bool array_;
  std::string_view separator_ = "\n";
  std::string line_;
};

}  // namespace

std::unique_ptr<StreamWriter> make_json_writer(TextSink& file, const Target& target, bool append) {
  return std::make_unique<JsonWriter>(file, target.format == Format::json, append);
}

}  // namespace culvert::file
