#pragma once

#include <cstddef>
#include <functional>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/envelope.hpp"
#include "protocol/schema.hpp"

namespace culvert::orchestrator {

struct FieldSelection {
  std::optional<std::vector<FieldPath>> columns;  ///< If set, everything else is left out.
  std::vector<FieldPath> excluded;
  std::vector<FieldPath> hashed;
  /// They also catch fields that the schema does not declare.
  std::vector<std::string> excluded_globs = {};
};

/// Whether the last step of a dotted glob matches the field's name, and the others are its parents.
bool matches_field(const std::string& glob, const FieldPath& path);

/// Tells one `hash_secret` from another, and does not give it away.
std::string hash_key_id(const std::string& secret);

/// Leaves out and hashes fields of one stream, in its schema and in its records.
class FieldFilter {
 public:
  FieldFilter() = default;
  FieldFilter(const FieldSelection& selection, std::string hash_secret);

  bool changes_nothing() const { return !rules_[0].looks_inside() && !rules_[0].only_listed; }
  /// Each is also true of what lies inside such a field.
  bool withholds(const FieldPath& path) const { return action_at(path) == Action::drop; }
  bool hashes(const FieldPath& path) const { return action_at(path) == Action::hash; }

  Json filter_schema(const Json& schema) const;
  /// Appends `line`, of which `record` is a view, with its data filtered and the members in `more`.
  void filter_record(std::string_view line, const RecordView& record, std::string& out,
                     std::string_view more = "") const;

 private:
  enum class Action { keep, hash, drop };

  struct Rule {
    Action action = Action::keep;
    bool only_listed = false;
    bool listed = false;
    std::map<std::string, std::size_t, std::less<>> children;  ///< Indexes into rules_.
    std::vector<std::string> dropped_globs = {};

    bool looks_inside() const { return !children.empty() || !dropped_globs.empty(); }
  };

  std::size_t add_path(const FieldPath& path);
  void list(const std::vector<FieldPath>& columns);
  const Rule& rule_for(const Rule& parent, std::string_view name) const;
  Action action_at(const FieldPath& path) const;

  void filter_schema(Json& schema, const Rule& rule, const Json& root, int depth) const;
  void append_member(const JsonMember& member, const Rule& parent, std::string& out) const;
  void append_value(const JsonSlice& value, const Rule& rule, std::string& out) const;
  std::string filtered_meta(const JsonSlice& meta) const;

  std::vector<Rule> rules_{1};  ///< The first is for the whole record.
  std::string hash_secret_;
};

}  // namespace culvert::orchestrator
