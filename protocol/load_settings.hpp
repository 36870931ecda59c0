#pragma once

#include <set>
#include <string>
#include <vector>

#include "protocol/catalog.hpp"
#include "protocol/field_choice.hpp"

namespace culvert {

/// The settings that a stream's rows were loaded under, reduced to what shapes those rows.
struct LoadSettings {
  LoadMode mode = LoadMode::replace;
  bool incremental = false;
  TableSet tables = TableSet::both;
  std::set<FieldPath> key;          ///< Empty unless the mode is keyed.
  FieldPath cursor;                 ///< Empty unless the read is incremental.
  std::vector<FieldPath> position;  ///< What orders a key's versions, before arrival does.
  FieldChoice choice;
  bool soft_deletes = false;
  /// The key of a mode that is not keyed, if the stream has one. It shapes no row, and only lets an
  /// erasure find a record's other versions.
  std::set<FieldPath> unused_key = {};

  const std::set<FieldPath>& any_key() const { return is_keyed(mode) ? key : unused_key; }
  /// Whether versions are ordered by their position in the source's log.
  bool follows_log() const;

  /// Throws a configuration Error for settings that no destination could follow.
  static LoadSettings of(const ConfiguredStream& stream, const Field& schema);

  /// What keeps rows loaded under `next` from joining ours, such as "its key changed from ...".
  /// Empty if nothing does. With `rereads`, the source starts from the beginning.
  std::string conflict_with(const LoadSettings& next, bool rereads = false) const;

  static LoadSettings from_json(const Json& json);
  Json to_json() const;
};

/// The fields that order a key's versions: the position in the source's log if records have one,
/// otherwise the cursor, which may be empty.
std::vector<FieldPath> version_order(const Field& schema, const FieldPath& cursor);

}  // namespace culvert
