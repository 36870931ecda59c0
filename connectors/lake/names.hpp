// What the names of files say. A name is a path below the folder that was listed. Pure.

#pragma once

#include <string>
#include <vector>

#include "connectors/lake/store/store.hpp"

namespace culvert::lake {

bool is_parquet_name(const std::string& name);

/// Whether it is data that `pattern` matches, in which ** stands for any folders. Names that start
/// with a dot or an underscore are bookkeeping, unless the pattern spells that character.
bool is_match(const std::string& name, const std::string& pattern);

/// "Delta Lake", "Iceberg" or "Hudi" if the file is the record of such a table; otherwise empty.
std::string table_format_of(const std::string& name);

/// Whether each top folder is a table's. They are one table's if they are its partitions or dates.
bool has_folder_per_table(const std::vector<Object>& objects);

}  // namespace culvert::lake
