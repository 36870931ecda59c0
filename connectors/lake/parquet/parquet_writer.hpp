#pragma once

#include <memory>
#include <string>
#include <vector>

#include "connectors/lake/destination/row_format.hpp"
#include "connectors/lake/parquet/file_note.hpp"
#include "connectors/shared/normalize/database_traits.hpp"

namespace culvert::lake {

/// What the columns that it writes can hold.
const DatabaseTraits& parquet_traits();

/// For batches with a cell for each of `columns`. A row group ends after `group_bytes` of them.
std::unique_ptr<PartWriter> make_parquet_writer(const std::vector<Column>& columns,
                                                const FileNote& note,
                                                const PartWriter::Output& out);

}  // namespace culvert::lake
