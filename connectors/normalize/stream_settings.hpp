#pragma once

#include <set>
#include <string>
#include <vector>

#include "protocol/catalog.hpp"

namespace culvert {

/// The settings that a stream's rows were loaded under, reduced to what shapes those rows.
struct StreamSettings {
  LoadMode mode = LoadMode::replace;
  bool incremental = false;
  TableSet tables = TableSet::both;
  std::set<FieldPath> key;          ///< Empty unless the mode is keyed.
  FieldPath cursor;                 ///< Empty unless the read is incremental.
  std::vector<FieldPath> position;  ///< What orders a key's versions, before arrival does.
  std::set<FieldPath> withheld;
  std::set<FieldPath> hashed;
  std::string hash_key_id;
  std::set<FieldPath> fields;  ///< Every field that the rows may hold.

  /// Throws a configuration Error for settings that no destination could follow.
  static StreamSettings of(const ConfiguredStream& stream, const Field& schema);

  /// What keeps rows loaded under `next` from joining ours, such as "its key changed from ...".
  /// Empty if nothing does.
  std::string conflict_with(const StreamSettings& next) const;
  /// The same, for just what is excluded and hashed.
  std::string field_conflict_with(const StreamSettings& next) const;

  /// Whether `field` is withheld, or lies within one that is.
  bool withholds(const FieldPath& field) const;

  static StreamSettings from_json(const Json& json);
  Json to_json() const;
};

}  // namespace culvert
