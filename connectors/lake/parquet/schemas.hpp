// The JSON Schemas of single fields. Pure.

#pragma once

#include <string>
#include <vector>

#include "protocol/schema.hpp"

namespace culvert::lake {

Json schema_for(const LogicalType& type);
Json object_schema(Json properties);
Json array_schema(Json items);

/// What a field's schema declares.
Field field_in(const Json& schema);

/// Makes `properties` hold the values of another file's too. `clashes` gets the names of the fields
/// that have to become text or JSON for that.
void merge_properties(Json& properties, const Json& more, std::vector<std::string>& clashes);

}  // namespace culvert::lake
