#pragma once

#include <memory>

#include "connectors/file/source/file_set.hpp"
#include "connectors/lake/store/store.hpp"

namespace culvert::lake {

/// Gives the file source a store's files. One in a cloud is copied to TMPDIR, because archives and
/// workbooks are not read from start to end. Files that `never_change` are not checked for that.
std::shared_ptr<file::FileStore> files_in(const Store& store, bool never_change);

}  // namespace culvert::lake
