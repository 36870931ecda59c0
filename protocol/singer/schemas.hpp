#pragma once

// Singer and Airbyte both describe records in JSON Schema, with different habits.

#include "protocol/json.hpp"

namespace culvert::singer {

/// A tap's schema with Singer's own formats in Airbyte's terms.
Json from_tap_schema(Json schema);

/// A source's schema for a target. Targets validate records and Airbyte's sources do not, so the
/// result keeps the types, allows null everywhere and drops every constraint.
Json to_target_schema(const Json& schema);

/// Extends `known` until it holds what `sent` describes, and returns whether it had to.
bool extend_schema(Json& known, const Json& sent);

}  // namespace culvert::singer
