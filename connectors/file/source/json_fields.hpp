#pragma once

#include "connectors/file/source/json_shape.hpp"
#include "connectors/file/source/settings.hpp"
#include "connectors/file/source/spellings.hpp"

namespace culvert::file {

Aliases json_aliases(const JsonNode& records, const StoredFields& stored, Warnings& warnings);

/// The schema's "properties" for records of this shape, with a warning for whatever suggests that
/// they are laid out in another way. `label` names one of their files.
Json json_properties(const JsonNode& records, const Aliases& aliases, const Settings& settings,
                     const StoredFields& stored, const std::string& label, Warnings& warnings);

}  // namespace culvert::file
