// What a stream of files is like, whatever their format.

#pragma once

#include <functional>
#include <string>

#include "connectors/file/source/stored_fields.hpp"
#include "connectors/file/source/stream_input.hpp"
#include "connectors/file/source/warnings.hpp"
#include "protocol/catalog.hpp"

namespace culvert::file {

StoredFields stored_fields(const Inspection& destination, const std::string& stream,
                           bool is_only_one);

/// Its schema has no fields yet.
Stream stream_of(const std::string& name, const StoredFields& stored);
Stream stream_of(const StreamInput& input, const StoredFields& stored);

/// An incremental read only warns of files that are still being written.
void require_finished(const ConfiguredStream& stream, const StreamInput& input, Warnings& warnings);

/// Calls `read` for each file that the history lacks, with checkpoints if the read is incremental.
void read_new_files(const ConfiguredStream& stream, StreamInput& input, Emitter& out,
                    Warnings& warnings, const std::function<void(const SourceFile&)>& read);

}  // namespace culvert::file
