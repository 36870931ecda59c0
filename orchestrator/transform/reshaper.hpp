#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/envelope.hpp"
#include "protocol/schema.hpp"

namespace culvert::orchestrator {

/// What the user wants of a stream's fields, which it names as the source does.
struct Shape {
  std::map<FieldPath, std::string> names;
  std::map<FieldPath, LogicalType> types;
  Json added;  ///< Constants, by their names. `types` may name those too.
  bool snake_case = false;
  bool flatten = false;
  std::set<FieldPath> key = {};  ///< Two of its values must not become one.

  bool is_plain() const {
    return names.empty() && types.empty() && added.members().empty() && !snake_case && !flatten;
  }
};

/// Renames, converts, flattens and adds the fields of one stream, in its schema and in its records.
class Reshaper {
 public:
  Reshaper() = default;
  /// Throws a configuration Error if two fields would get one name.
  Reshaper(Shape shape, const Json& schema);

  bool changes_nothing() const { return rules_.empty(); }
  const Json& schema() const { return schema_; }
  /// For Derivation::moved.
  const std::map<FieldPath, FieldPath>& moved() const { return moved_; }

  /// Appends `line`, of which `record` is a view, in its new shape. Throws a data Error for a value
  /// that is not of its new type, or an undeclared field that has another's name.
  void reshape(std::string_view line, const RecordView& record, std::string& out) const;

 private:
  /// For one declared field, or for the whole record.
  struct Rule {
    FieldPath path;
    std::string key;  ///< `"name":`
    std::optional<LogicalType> type;
    std::map<std::string, std::size_t, std::less<>> children;  ///< Indexes into rules_.
    bool flattened = false;
    std::string prefix;    ///< Of its members' names, if it is flattened.
    std::size_t host = 0;  ///< The rule of the object that its members end up in.
    std::map<std::string, std::string> taken;  ///< Of a host: names, and the fields that have them.
  };

  std::string styled(std::string_view name) const;
  void take_name(std::size_t host, const std::string& name, const std::string& owner);
  void add_children(std::size_t parent, const Field& object, const Json& schema, const Json& root,
                    const FieldPath& host_path, Json& properties);
  void add_constants(Json& properties);

  const Rule* find_rule(const Rule& parent, const JsonSlice& key) const;
  void append_member(const JsonMember& member, const Rule* rule, const Rule& parent,
                     std::string& out) const;
  void append_undeclared(std::string_view name, const JsonSlice& value, const Rule& parent,
                         std::string& out) const;
  void append_members(const JsonSlice& object, const Rule& rule, std::string& out) const;
  void append_value(const JsonSlice& value, const Rule& rule, std::string& out) const;

  Shape shape_;
  std::vector<Rule> rules_;  ///< The first is for the whole record.
  Json schema_;
  std::map<FieldPath, FieldPath> moved_;
  std::string constants_;  ///< As members of an object.
};

}  // namespace culvert::orchestrator
