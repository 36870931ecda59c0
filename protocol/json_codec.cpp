// Json to and from text. The only file that uses RapidJSON.

#include <rapidjson/error/en.h>
#include <rapidjson/memorystream.h>
#include <rapidjson/prettywriter.h>
#include <rapidjson/reader.h>
#include <rapidjson/stringbuffer.h>

#include "protocol/error.hpp"
#include "protocol/json.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/json_string.hpp"
#include "protocol/limits.hpp"

namespace culvert {
namespace {

using rapidjson::SizeType;

/// Numbers stay text: RapidJSON 1.1.0 rounds long ones and crashes on some (CVE-2024-38517).
constexpr unsigned parse_flags =
    rapidjson::kParseNumbersAsStringsFlag | rapidjson::kParseIterativeFlag;

class Builder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, Builder> {
 public:
  bool Null() { return add(Json()); }
  bool Bool(bool value) { return add(value); }
  bool RawNumber(const char* text, SizeType size, bool) { return add(Json::number({text, size})); }
  bool String(const char* text, SizeType size, bool) { return add(std::string(text, size)); }
  bool Key(const char* text, SizeType size, bool) {
    open_.back().members().emplace_back(std::string(text, size), Json());
    return true;
  }
  bool StartObject() { return open(Json::object()); }
  bool StartArray() { return open(Json::array()); }
  bool EndObject(SizeType) { return close(); }
  bool EndArray(SizeType) { return close(); }

  Json take() { return std::move(root_); }

 private:
  bool open(Json container) {
    open_.push_back(std::move(container));
    return open_.size() <= max_json_depth;
  }

  bool close() {
    Json container = std::move(open_.back());
    open_.pop_back();
    return add(std::move(container));
  }

  bool add(Json value) {
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (open_.back().is_array()) {
      open_.back().push_back(std::move(value));
    } else {
      open_.back().members().back().second = std::move(value);
    }
    return true;
  }

  std::vector<Json> open_;
  Json root_;
};

template <typename Writer>
void write_string(Writer& writer, std::string_view text) {
  std::string quoted;
  append_json_string(quoted, text);
  writer.RawValue(quoted.data(), quoted.size(), rapidjson::kStringType);
}

template <typename Writer>
void write(Writer& writer, const Json& value) {
  switch (value.kind()) {
    case JsonKind::null: writer.Null(); break;
    case JsonKind::boolean: writer.Bool(value.boolean()); break;
    case JsonKind::number:
      writer.RawValue(value.text().data(), value.text().size(), rapidjson::kNumberType);
      break;
    case JsonKind::string: write_string(writer, value.text()); break;
    case JsonKind::array:
      writer.StartArray();
      for (const Json& item : value.items()) write(writer, item);
      writer.EndArray();
      break;
    case JsonKind::object:
      writer.StartObject();
      for (const auto& [key, member] : value.members()) {
        write_string(writer, key);
        write(writer, member);
      }
      writer.EndObject();
      break;
  }
}

}  // namespace

Json Json::parse(std::string_view text) {
  Builder builder;
  rapidjson::MemoryStream input(text.data(), text.size());
  const auto result = rapidjson::Reader().Parse<parse_flags>(input, builder);
  if (result.Code() == rapidjson::kParseErrorStringUnicodeSurrogateInvalid) {
    // Legal JSON that RapidJSON refuses; Python writes it for text that was cut in mid-character.
    std::string repaired;
    append_repaired_json(repaired, scan_json(text));
    return parse(repaired);
  }
  if (result.Code() == rapidjson::kParseErrorTermination) throw too_deep_error();
  // RapidJSON takes a NUL byte for the end of the text.
  if (result.IsError() || input.Tell() != text.size()) {
    throw Error(ErrorKind::protocol, "invalid JSON at byte {}: {}",
                (result.IsError() ? result.Offset() : input.Tell()) + 1,
                result.IsError() ? rapidjson::GetParseError_En(result.Code()) : "A NUL byte.");
  }
  return builder.take();
}

std::optional<Json> Json::try_parse(std::string_view text) {
  try {
    return parse(text);
  } catch (const Error&) {
    return std::nullopt;
  }
}

std::string Json::dump() const {
  rapidjson::StringBuffer buffer;
  rapidjson::Writer<rapidjson::StringBuffer> writer(buffer);
  write(writer, *this);
  return {buffer.GetString(), buffer.GetSize()};
}

std::string Json::pretty() const {
  rapidjson::StringBuffer buffer;
  rapidjson::PrettyWriter<rapidjson::StringBuffer> writer(buffer);
  writer.SetIndent(' ', 2);
  write(writer, *this);
  return {buffer.GetString(), buffer.GetSize()};
}

}  // namespace culvert
