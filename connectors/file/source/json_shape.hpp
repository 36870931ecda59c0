#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/schema.hpp"

namespace culvert::file {

/// All the values that JSON records have had at one place.
struct JsonNode {
  enum Seen : unsigned {
    boolean = 1U << 0,
    integer = 1U << 1,
    fraction = 1U << 2,
    non_finite = 1U << 3,     ///< The string "NaN", which belongs with numbers if there are any.
    infinite_date = 1U << 4,  ///< Likewise "infinity", with dates.
    object = 1U << 5,
    array = 1U << 6,
  };

  std::string name;
  unsigned seen = 0;
  std::optional<ValueType> strings;
  std::int64_t occurrences = 0;  ///< As a member.
  std::int64_t objects = 0;
  std::vector<JsonNode> members;
  std::vector<JsonNode> items;     ///< At most one.
  bool is_map = false;             ///< Its keys are data, so its members are not described.
  std::set<std::string> together;  ///< Of its members, as for find_aliases().

  /// These serve only while records are read.
  std::map<std::string, std::size_t, std::less<>> indexes;
  std::map<std::string, std::size_t> first_spellings;  ///< By folded name.
  std::size_t first_spelling = 0;  ///< The index of the first sibling with this name but for case.
  std::int64_t last_object = 0;    ///< The parent's count of objects when it last had this member.
  std::int64_t last_of_any_spelling = 0;

  JsonNode& add_member(JsonNode member);
  void add_strings(ValueType type);
  void merge(const JsonNode& other);
  void forget_members();

  /// The types of the values that are no object or array.
  std::vector<ValueType> scalar_types() const;
  Json schema() const;

  Json to_json() const;
  static JsonNode from_json(const Json& json);
};

/// Learns the shape of JSON records.
class JsonShape {
 public:
  /// `record` is a valid object. Throws a data Error if the records have too many fields.
  void observe(std::string_view record);

  const JsonNode& root() const { return root_; }
  /// Carries on from an earlier root().
  void restore(JsonNode root) { root_ = std::move(root); }
  /// The top-level fields of the records after the first `count`.
  std::vector<std::string> names_after(std::int64_t count) const;

 private:
  void observe_value(JsonNode& node, JsonScanner& scanner, int depth);
  void observe_members(JsonNode& node, JsonScanner& scanner, int depth);
  void observe_scalar(JsonNode& node, const JsonSlice& value);
  JsonNode* find_member(JsonNode& node, std::string_view name, std::size_t& expected);

  JsonNode root_;
  std::size_t fields_ = 0;
  std::string scratch_;
};

}  // namespace culvert::file
