#pragma once

#include <set>
#include <string>
#include <vector>

#include "protocol/catalog.hpp"
#include "protocol/field_choice.hpp"

namespace culvert {

/// The settings that a stream's rows were loaded under, reduced to what shapes those rows.
struct StreamSettings {
  LoadMode mode = LoadMode::replace;
  bool incremental = false;
  TableSet tables = TableSet::both;
  std::set<FieldPath> key;          ///< Empty unless the mode is keyed.
  FieldPath cursor;                 ///< Empty unless the read is incremental.
  std::vector<FieldPath> position;  ///< What orders a key's versions, before arrival does.
  FieldChoice choice;

  /// Throws a configuration Error for settings that no destination could follow.
  static StreamSettings of(const ConfiguredStream& stream, const Field& schema);

  /// What keeps rows loaded under `next` from joining ours, such as "its key changed from ...".
  /// Empty if nothing does.
  std::string conflict_with(const StreamSettings& next) const;

  static StreamSettings from_json(const Json& json);
  Json to_json() const;
};

}  // namespace culvert
