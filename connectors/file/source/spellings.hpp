#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "connectors/file/source/stored_fields.hpp"
#include "connectors/file/source/warnings.hpp"

namespace culvert::file {

/// From a name in a file to that of its column, where they differ.
using Aliases = std::map<std::string, std::string, std::less<>>;

/// Names that differ only in case are one column, which keeps its stored name or else its first.
/// They stay apart if a record has had both, as `together` says by their folded name.
Aliases find_aliases(const std::vector<std::string>& names, const std::set<std::string>& together,
                     const StoredFields& stored, Warnings& warnings);

/// `name` may be that of an alias.
inline std::string_view column_of(std::string_view name, const Aliases& aliases) {
  const auto found = aliases.find(name);
  return found == aliases.end() ? name : std::string_view(found->second);
}

}  // namespace culvert::file
