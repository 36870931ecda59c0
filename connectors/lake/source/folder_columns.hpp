// The fields that a dataset's KEY=VALUE folders add to its records.

#pragma once

#include <string>

#include "connectors/lake/source/listing.hpp"

namespace culvert::lake {

/// Their schemas. One whose values are all integers, dates or booleans has that type.
Json folder_properties(const Dataset& dataset);

/// The members for one file's records, each after a comma. Fields that are not among `wanted` are
/// left out, and so are those that the file itself has in `own`.
std::string folder_members(const Dataset& dataset, const file::SourceFile& file, const Json& wanted,
                           const Json& own);

}  // namespace culvert::lake
