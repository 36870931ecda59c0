#pragma once

// What `discover` learns, and how the catalog carries it to `read`.

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/file/source/column_evidence.hpp"
#include "connectors/file/source/file_set.hpp"
#include "connectors/file/source/spellings.hpp"
#include "connectors/file/source/stream_input.hpp"
#include "connectors/file/source/warnings.hpp"

namespace culvert::file {

/// The fields that an incremental read adds.
inline constexpr std::string_view url_field = "_ab_source_file_url";
inline constexpr std::string_view modified_field = "_ab_source_file_last_modified";

/// What a schema was inferred from.
struct SurveyNote {
  std::string fingerprint;  ///< Of the config and the files.
  std::int64_t rows = 0;    ///< In the `bytes` of files that it had to read.
  std::int64_t bytes = 0;
  std::int64_t fields = 0;  ///< Fewer in a configured schema mean that some were deselected.
  Aliases aliases;
  Json memory;  ///< For ReadHistory::remember().

  /// Empty for a schema from elsewhere.
  static std::optional<SurveyNote> from_schema(const Json& schema);
};

std::string fingerprint(const Json& config, const std::vector<SourceFile>& files);

/// Returns the schema of all the stream's files. Those that its history remembers are not read.
Json survey(const StreamInput& input, const Json& config, const StoredFields& stored,
            Warnings& warnings);

/// Throws a configuration Error if all the files are empty. That is most likely a failed export,
/// which must not empty a table.
void require_content(const StreamFiles& files);

/// The format that a field's schema records, if it records one or its type needs none.
std::optional<ColumnFormat> recorded_format(const Json& field_schema, ValueType type);

/// Whether a field's schema records that the column is CsvSurvey::Result::padded.
bool is_padded(const Json& field_schema);

/// Adds the fields of an incremental read to a schema's properties.
void add_origin_fields(Json& properties);

/// In a field's schema: its values are among SourceFile::added_members, and in no file.
void set_added(Json& field_schema);
bool is_added(const Json& field_schema);

}  // namespace culvert::file
