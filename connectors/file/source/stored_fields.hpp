#pragma once

#include <map>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "protocol/extensions.hpp"

namespace culvert::file {

/// What the destination already has of a stream. Where its files can be read in more than one way,
/// the way that suits the stored rows wins.
class StoredFields {
 public:
  StoredFields() = default;
  explicit StoredFields(const Inspection::Stream& stream);

  /// Of a top-level field.
  std::optional<ValueType> type_of(const std::string& name) const;
  bool has_child_table(const FieldPath& path) const { return children_.contains(path); }
  /// The top-level fields that are `name` but for case.
  std::vector<std::string> spellings_of(const std::string& name) const;
  const FieldPath& cursor() const { return cursor_; }

 private:
  std::map<std::string, ValueType> types_;
  std::multimap<std::string, std::string> by_folded_name_;
  std::set<FieldPath> children_;
  FieldPath cursor_;
};

}  // namespace culvert::file
