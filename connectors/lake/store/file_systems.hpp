#pragma once

#include <arrow/filesystem/type_fwd.h>

#include <memory>

#include "protocol/json.hpp"

namespace culvert::lake {

/// Adds `endpoint` and `region` to a spec's settings.
void add_store_settings(Json& spec);

/// The one that `path` names: S3, GCS, Azure or this machine's. Each finds its own credentials.
std::shared_ptr<arrow::fs::FileSystem> open_file_system(const Json& config);

/// Before main() returns. The AWS SDK crashes if it is still running when its static objects go.
void close_file_systems();

}  // namespace culvert::lake
