#include "orchestrator/connection/yaml.hpp"

#include <algorithm>

#include <yaml-cpp/yaml.h>

#include "protocol/decimal.hpp"
#include "protocol/limits.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// Aliases of aliases expand exponentially.
constexpr int max_nodes = 1'000'000;
constexpr std::size_t max_added_bytes = std::size_t{16} << 20;

Json scalar_value(const YAML::Node& node) {
  const std::string& text = node.Scalar();
  if (node.Tag() != "?") return text;
  const std::string lower = ascii_lower(text);
  if (lower == "true" || lower == "false") return lower == "true";
  return is_json_number(text) ? Json::number(text) : Json(text);
}

class Converter {
 public:
  Converter(std::string_view text, std::string_view file_name, RepeatedKeys repeated)
      : text_(text), file_name_(file_name), repeated_(repeated) {}

  std::string origin(const YAML::Mark& mark) const {
    return fmt::format("{}:{}", file_name_, std::max(mark.line, 0) + 1);
  }

  YamlNode convert(const YAML::Node& node, int depth) {
    YamlNode result{.origin = origin(node.Mark())};
    bytes_ += node.Scalar().size();
    if (depth > max_json_depth || ++nodes_ > max_nodes || bytes_ > text_.size() + max_added_bytes) {
      result.fail("aliases expand without end. They may add up to a million values and 16 MiB");
    }
    if (node.IsScalar()) {
      result.value = scalar_value(node);
    } else if (node.IsSequence()) {
      result.value = Json::array();
      for (const YAML::Node& item : node) {
        result.children.push_back(convert(item, depth + 1));
        if (item.IsNull()) result.children.back().value = word_for_null(item);
      }
    } else if (node.IsMap()) {
      result.value = Json::object();
      add_members(result, node, depth);
    }
    return result;
  }

 private:
  /// In a list such as `[NA, NULL]` the word is meant. yaml-cpp does not keep its spelling.
  Json word_for_null(const YAML::Node& item) const {
    const std::size_t start =
        static_cast<std::size_t>(item.Mark().pos) + (text_.starts_with("\xEF\xBB\xBF") ? 3 : 0);
    const std::string_view word = text_.substr(std::min(start, text_.size()), 4);
    return word == "NULL" || word == "Null" ? Json(word) : Json();
  }

  static bool has_member(const YamlNode& mapping, const std::string& key) {
    return std::ranges::count(mapping.children, key, &YamlNode::key) > 0;
  }

  void add_members(YamlNode& mapping, const YAML::Node& node, int depth) {
    std::vector<YamlNode> merged;
    for (const auto& entry : node) {
      YamlNode member = convert(entry.second, depth + 1);
      member.key = entry.first.Scalar();
      bytes_ += member.key.size();
      member.origin = origin(entry.first.Mark());
      if (!entry.first.IsScalar()) member.fail("a key must be text; put it in quotes");
      const auto is_namesake = [&](const YamlNode& other) { return other.key == member.key; };
      if (std::erase_if(mapping.children, is_namesake) > 0 && repeated_ == RepeatedKeys::refuse) {
        member.fail("'{}' appears twice", member.key);
      }
      if (member.key != "<<" || entry.first.Tag() != "?") {
        mapping.children.push_back(std::move(member));
      } else if (member.value.is_array()) {
        merged = std::move(member.children);
      } else {
        merged.push_back(std::move(member));
      }
    }
    for (YamlNode& other : merged) {
      if (!other.value.is_object()) other.fail("'<<' can only merge mappings");
      for (YamlNode& member : other.children) {
        if (!has_member(mapping, member.key)) mapping.children.push_back(std::move(member));
      }
    }
  }

  std::string_view text_;
  std::string_view file_name_;
  RepeatedKeys repeated_;
  int nodes_ = 0;
  std::size_t bytes_ = 0;
};

/// YAML::Load would ignore it, and YAML::LoadAll never returns from a stray comma (yaml-cpp 0.7).
void refuse_second_document(std::string_view text, std::string_view file_name) {
  bool started = false;
  bool ended = false;
  int number = 0;
  for (const std::string& line : split(text, '\n')) {
    ++number;
    const bool marker =
        (line.starts_with("---") || line.starts_with("...")) && trim(line.substr(3, 1)).empty();
    ended = ended || (marker && started);
    const std::string_view content = trim(std::string_view(line).substr(marker ? 3 : 0));
    if (content.empty() || content.starts_with('#') || line.starts_with('%')) continue;
    if (ended) {
      throw Error(ErrorKind::configuration,
                  "{}:{}: a second YAML document starts here. Remove the ---", file_name, number);
    }
    started = true;
  }
}

/// yaml-cpp's messages describe its parser, and some causes cannot be seen in an editor.
std::string_view likely_cause(std::string_view message, std::string_view text) {
  const auto has = [](std::string_view whole, std::string_view part) {
    return whole.find(part) != std::string_view::npos;
  };
  if (has(message, "alias") || has(message, "anchor"))
    return ". A glob that starts with * needs quotes";
  if (has(message, "flow")) return ". Inside {} or [], a ${VARIABLE} needs quotes";
  if (has(text, "\n\t") || has(text, "\n  \t")) return ". Indent with spaces, not tabs";
  if (has(text, "\xC2\xA0")) return ". Replace its no-break spaces with ordinary ones";
  if (has(text, "\r") && !has(text, "\n")) return ". Save it with LF or CRLF line ends";
  return has(text, "```") ? ". Remove the ``` lines around it" : "";
}

}  // namespace

Json YamlNode::to_json() const {
  Json json = value;
  for (const YamlNode& child : children) {
    if (value.is_array()) {
      json.push_back(child.to_json());
    } else {
      json.members().emplace_back(child.key, child.to_json());
    }
  }
  return json;
}

YamlNode parse_yaml(const std::string& text, std::string_view file_name, RepeatedKeys repeated) {
  refuse_second_document(text, file_name);
  Converter converter(text, file_name, repeated);
  try {
    return converter.convert(YAML::Load(text), 0);
  } catch (const YAML::Exception& error) {
    throw Error(ErrorKind::configuration, "{}: this is not valid YAML: {}{}",
                converter.origin(error.mark), error.msg, likely_cause(error.msg, text));
  }
}

}  // namespace culvert::orchestrator
