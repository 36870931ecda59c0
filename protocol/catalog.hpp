#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

#include "protocol/extensions.hpp"
#include "protocol/json.hpp"
#include "protocol/schema.hpp"
#include "protocol/stream_id.hpp"

namespace culvert {

enum class SyncMode { full_refresh, incremental };
enum class DestinationSyncMode { overwrite, append, append_dedup };

/// What a load does to a stream's tables.
enum class LoadMode {
  replace,           ///< The table becomes this read.
  append,            ///< This read is added.
  upsert,            ///< The latest row per key.
  history,           ///< The latest row per key, and every version.
  snapshot_history,  ///< The same, and a key that is not in this read is closed.
};

std::string_view to_string(SyncMode mode);
std::string_view to_string(DestinationSyncMode mode);
std::string_view to_string(LoadMode mode);
std::optional<SyncMode> parse_sync_mode(std::string_view name);
std::optional<LoadMode> parse_load_mode(std::string_view name);

constexpr bool is_keyed(LoadMode mode) { return mode >= LoadMode::upsert; }
constexpr bool keeps_history(LoadMode mode) { return mode >= LoadMode::history; }

/// Why only keyed modes can have `lookback`.
inline constexpr std::string_view lookback_needs_key =
    "`lookback:` would append the rows that it reads again. Use it with `write: overwrite` or "
    "`write: dedup_history`";

/// The fields by which sources that read a log mark deletes and order changes.
inline constexpr std::string_view cdc_prefix = "_ab_cdc_";
inline constexpr std::string_view cdc_position = "_ab_cdc_cursor";
inline constexpr std::string_view cdc_deleted_at = "_ab_cdc_deleted_at";

/// A stream as a source discovers it.
struct Stream {
  StreamId id;
  Json json_schema;
  bool supports_incremental = false;
  bool source_defined_cursor = false;
  FieldPath default_cursor;
  std::vector<FieldPath> primary_key;
  StreamHints hints;
  Json original;  ///< As received, so that keys we do not know go back to the source.

  static Stream from_json(const Json& json);
  Json to_json() const;
};

struct Catalog {
  std::vector<Stream> streams;

  /// Throws a protocol Error for a stream without a name, or one that is listed twice.
  static Catalog from_json(const Json& json);
  Json to_json() const;
};

struct ConfiguredStream {
  Stream stream;
  SyncMode sync_mode = SyncMode::full_refresh;
  DestinationSyncMode destination_sync_mode = DestinationSyncMode::overwrite;
  FieldPath cursor;
  std::vector<FieldPath> primary_key;
  std::int64_t generation_id = 0;
  std::int64_t minimum_generation_id = 0;
  std::int64_t sync_id = 0;
  StreamOptions options;

  const StreamId& id() const { return stream.id; }
  bool incremental() const { return sync_mode == SyncMode::incremental; }
  /// Whether the orchestrator asks that earlier generations be discarded.
  bool truncates() const { return generation_id > 0 && minimum_generation_id == generation_id; }
  LoadMode load_mode() const;
  /// Whether it is incremental, and has the fields of a source that reads a log.
  bool reads_log() const;

  /// Under full refresh, takes the fields that only incremental reads have out of the schema, and
  /// drops a cursor that is one of them. They also go under StreamHints::takes_cursor. Both
  /// conversions below do this too.
  void drop_unread_fields();

  static ConfiguredStream from_json(const Json& json);
  Json to_json() const;
};

struct ConfiguredCatalog {
  std::vector<ConfiguredStream> streams;
  RunOptions options;

  const ConfiguredStream* find(const StreamId& id) const;

  /// Throws a configuration Error if this is no configured catalog.
  static ConfiguredCatalog from_json(const Json& json);
  Json to_json() const;
};

}  // namespace culvert
