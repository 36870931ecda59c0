#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/schema.hpp"

namespace culvert::file {

/// Infers a schema from JSON records.
class JsonShape {
 public:
  /// `record` is a valid object. Throws a data Error if the records have too many fields.
  void observe(std::string_view record);

  /// The schema's "properties".
  Json properties() const { return root_.properties(); }
  /// The first top-level field that holds an array of objects, or empty.
  std::string array_of_objects() const;

 private:
  /// All the values seen at one place.
  struct Node {
    std::string name;
    unsigned seen = 0;
    std::optional<ValueType> strings;
    std::vector<Node> members;
    std::map<std::string, std::size_t, std::less<>> indexes;
    std::vector<Node> items;  ///< At most one.
    bool is_map = false;      ///< Its keys are data, so its members are not described.

    Json schema() const;
    Json properties() const;
  };

  void observe_value(Node& node, JsonScanner& scanner, int depth);
  void observe_members(Node& node, JsonScanner& scanner, int depth);
  void observe_scalar(Node& node, const JsonSlice& value);
  Node* find_member(Node& node, std::string_view name, std::size_t& expected);

  Node root_;
  std::size_t fields_ = 0;
  std::string scratch_;
};

}  // namespace culvert::file
