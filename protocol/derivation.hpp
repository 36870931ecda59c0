#pragma once

#include <map>
#include <string>

#include "protocol/json.hpp"
#include "protocol/schema.hpp"

namespace culvert {

/// How the orchestrator made a stream's records from the source's. It is saved with the rows, so
/// that a later run can tell what has changed since, in the source or in the settings.
struct Derivation {
  /// The source's fields that are not withheld, with their types in words. A type that the source
  /// could only guess is empty.
  std::map<FieldPath, std::string> declared;
  /// Those whose path in a record is another. A flattened object has none.
  std::map<FieldPath, FieldPath> moved;
  /// Of each setting that all stored rows must have been loaded under, such as `filter`.
  std::map<std::string, std::string> digests;
  bool is_sample = false;

  FieldPath stored_path(const FieldPath& in_source) const;
  FieldPath source_path(const FieldPath& stored) const;

  static Derivation from_json(const Json& json);
  /// Null if it says nothing.
  Json to_json() const;
};

}  // namespace culvert
