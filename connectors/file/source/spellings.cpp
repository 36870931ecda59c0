#include "connectors/file/source/spellings.hpp"

#include "protocol/text.hpp"

namespace culvert::file {

Aliases find_aliases(const std::vector<std::string>& names, const std::set<std::string>& together,
                     const StoredFields& stored, Warnings& warnings) {
  std::map<std::string, std::vector<std::string>> groups;
  for (const std::string& name : names) groups[fold_case(name)].push_back(name);
  Aliases aliases;
  for (const auto& [folded, spellings] : groups) {
    if (together.contains(folded)) continue;
    const std::vector<std::string> columns = stored.spellings_of(folded);
    if (columns.size() > 1) {
      warnings.add(WarningCode::split_column,
                   "'{}' and '{}' differ only in case, and are stored as two columns. To make them "
                   "one, drop the stream's tables",
                   columns[0], columns[1]);
      continue;
    }
    const std::string& kept = columns.empty() ? spellings[0] : columns[0];
    for (const std::string& spelling : spellings) {
      if (spelling != kept) aliases[spelling] = kept;
    }
  }
  return aliases;
}

}  // namespace culvert::file
