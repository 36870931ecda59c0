// What `culvert compare`, `erase`, `remove` and `status` exchange with connectors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "protocol/json.hpp"
#include "protocol/stream_id.hpp"

namespace culvert {

/// To a destination that compares: the full read is over, and the records that follow are the
/// changes since the saved state.
Json changes_follow_message();
bool is_changes_follow_message(const Json& message);

/// How one stream's tables differ from its source. The counts are of keys, or else of rows.
struct Comparison {
  StreamId id;
  std::int64_t missing = 0;
  std::int64_t extra = 0;
  std::int64_t different = 0;
  std::int64_t pending = 0;  ///< Changed since the saved state, and so not compared.
  /// Under "missing", "extra" and "different": a few keys, each as an object of fields.
  Json samples = {};

  std::int64_t differences() const { return missing + extra + different; }

  static std::optional<Comparison> from_message(const Json& message);
  Json to_message() const;
};

/// What is to be erased: records or fields. Fields have the source's names, with dots.
struct Erasure {
  struct Condition {
    std::string field;
    std::string value;
    std::vector<std::string> hashes;  ///< What `hash:` would have made of the value.
  };
  std::vector<Condition> where;  ///< A record must meet them all.
  std::string hash_key_id;       ///< Of the secret behind those hashes.
  std::vector<std::string> fields;

  static Erasure from_json(const Json& json);
  /// Null if it erases nothing.
  Json to_json() const;
};

/// A table that `erase` or `remove` has dealt with.
struct TableEffect {
  StreamId stream;
  std::string table;
  std::int64_t rows = 0;  ///< That were deleted or changed.
  bool dropped = false;

  static std::optional<TableEffect> from_message(const Json& message);
  Json to_message() const;
};

/// From a source: how much log its server keeps for the connection. Under `remove`, how much it
/// lets go of.
struct RetainedLog {
  std::string slot;
  std::int64_t bytes = 0;

  static std::optional<RetainedLog> from_message(const Json& message);
  Json to_message() const;
};

}  // namespace culvert
