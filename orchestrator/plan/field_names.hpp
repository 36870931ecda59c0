#pragma once

// From the dotted names that users write to the fields that a schema declares.

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "orchestrator/plan/stream_selection.hpp"
#include "protocol/field_choice.hpp"
#include "protocol/schema.hpp"

namespace culvert::orchestrator {

/// Every field that `name` can mean: "a.b" is a field of that name, or `b` inside `a`.
std::vector<FieldPath> find_fields(const Field& record, const std::string& name);
std::vector<FieldPath> find_fields(const Field& record, const std::vector<std::string>& names);
/// The same, or if there is none, the fields that `name` matches as a glob. Only its last step may
/// be one.
std::vector<FieldPath> match_fields(const Field& record, const std::string& name);

std::string dotted(const FieldPath& path);
std::vector<std::string> dotted_each(const std::vector<FieldPath>& paths);
/// "a, b.c".
std::string dotted(const std::vector<FieldPath>& paths);

/// Gives the choice of fields under which each stream was last loaded. It is slow, so it is called
/// only when a name is in doubt.
using EarlierChoices = std::function<std::map<StreamId, FieldChoice>()>;

/// Throws a configuration Error for a field name that is in none of its entry's streams, because a
/// typo in `exclude` must not let the field through. A field that an earlier run excluded or hashed
/// is no typo.
void require_known_fields(const std::vector<SelectedStream>& streams,
                          const EarlierChoices& earlier);

}  // namespace culvert::orchestrator
