#pragma once

#include <set>
#include <string>

#include "protocol/catalog.hpp"
#include "protocol/json.hpp"
#include "protocol/schema.hpp"

namespace culvert {

/// Which of a stream's fields reach the destination, and which are withheld or hashed. It is saved
/// with the rows, so that a later run can notice that the choice has changed. `withheld` and
/// `absent` have the source's names, and the others the stored ones.
struct FieldChoice {
  std::set<FieldPath> fields;  ///< Every field that the rows may hold.
  std::set<FieldPath> withheld;
  std::set<FieldPath> hashed;
  std::set<FieldPath> absent;  ///< The withheld and hashed ones that the source did not declare.
  std::string hash_key_id;
  Derivation derivation = {};

  /// `schema` is the stream's, parsed.
  static FieldChoice of(const ConfiguredStream& stream, const Field& schema);

  /// Whether `field` is withheld, or lies within one that is.
  bool withholds(const FieldPath& field) const;
  /// The source's fields that a dotted name can mean. One that was never declared may still be in
  /// raw records.
  std::vector<FieldPath> paths_named(const std::string& name) const;
  /// Where rows hold one of the source's fields. Empty for a flattened object.
  FieldPath stored_path(const FieldPath& in_source) const;
  /// Makes this the choice of rows that never had one of the source's fields. Returns the paths
  /// where they held it.
  std::vector<FieldPath> withhold(const FieldPath& in_source);
  /// The path under which `next` stores what this choice stores as `field`. Empty if it is now
  /// withheld or flattened.
  FieldPath successor(const FieldPath& field, const FieldChoice& next) const;
  /// What rows loaded under this choice hold that `next` would not store, such as "its stored
  /// field 'ssn' is now excluded". Empty if there is nothing.
  std::string conflict_with(const FieldChoice& next) const;

  static FieldChoice from_json(const Json& json);
  Json to_json() const;
};

std::set<FieldPath> path_set_from_json(const Json& json);
Json path_set_to_json(const std::set<FieldPath>& paths);

}  // namespace culvert
