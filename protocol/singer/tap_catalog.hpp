#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/catalog.hpp"
#include "protocol/json.hpp"

namespace culvert::singer {

/// What a tap offers: its discovery document, and whatever its SCHEMA messages have added.
class TapCatalog {
 public:
  TapCatalog() = default;
  /// Throws a protocol Error if this is not what `--discover` prints.
  explicit TapCatalog(const Json& discovery);

  /// Sets what `metadata_for` gives for each stream, which may be null, in the stream's own
  /// metadata.
  void add_metadata(const std::function<Json(const StreamId&)>& metadata_for);

  Catalog catalog() const;

  /// The `--catalog` file. Every stream and field is selected or deselected in so many words,
  /// because taps disagree about defaults.
  Json selection(const ConfiguredCatalog& chosen) const;

  /// Says which streams a run takes. Where several go by one name, find() then gives the chosen
  /// one.
  void prefer(const ConfiguredCatalog& chosen);
  /// The stream that messages and bookmarks call `name`. Throws a configuration Error if that could
  /// be either of two chosen streams.
  std::optional<StreamId> find(std::string_view name) const;
  /// A name that only this stream has.
  std::string unique_name(const StreamId& stream) const;
  /// False for a stream that only a SCHEMA message has announced.
  bool was_discovered(const StreamId& stream) const;

  /// Takes in a SCHEMA message. Returns whether it has a stream, a field or a wider type that
  /// catalog() lacked.
  bool learn(const Json& schema_message);

 private:
  struct Entry {
    StreamId id;
    Json json;    ///< As discovered.
    Json schema;  ///< In Airbyte's terms, with what was learned.
    bool discovered = true;
    bool chosen = false;
  };

  void add(const Json& json);

  std::vector<Entry> entries_;
};

}  // namespace culvert::singer
