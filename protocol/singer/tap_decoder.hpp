#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/catalog.hpp"
#include "protocol/json_scanner.hpp"
#include "protocol/singer/bookmarks.hpp"
#include "protocol/singer/tap_catalog.hpp"

namespace culvert::singer {

/// A BATCH message: files of bare records, one to a line, gzipped or not.
struct Batch {
  std::string stream;  ///< As the tap calls it.
  std::vector<std::string> paths;
};

/// Turns a tap's output into Airbyte messages. Its state becomes LEGACY state.
class TapDecoder {
 public:
  /// `catalog` learns from the SCHEMA messages, and must outlive the decoder.
  TapDecoder(TapCatalog& catalog, ConfiguredCatalog chosen, Json saved_state);

  /// Drops the records of the chosen streams that are not incremental: another run reads those.
  void leave_out_full_refreshes();
  /// For that other run, whose bookmarks must not be saved.
  void drop_states() { drops_states_ = true; }

  const Json& starting_state() const { return bookmarks_.start(); }

  /// Appends the lines that `line` stands for; a line that is no message stays as it is. The caller
  /// passes a returned batch's lines to decode_batch_line() before it goes on. Throws a protocol
  /// Error for a broken message.
  std::optional<Batch> decode(std::string_view line, std::string& out);
  void decode_batch_line(const Batch& batch, std::string_view line, std::string& out);

  /// After the last line: appends a warning for each stream that may have come under another name.
  void finish(std::string& out) const;

  /// The SCHEMA messages that announced a stream, or said more of a chosen one than the catalog.
  const std::vector<Json>& new_schemas() const { return new_schemas_; }

 private:
  struct Route {
    std::optional<StreamId> id;  ///< Empty if the stream was not chosen.
    bool incremental = false;
    bool carries_deletes = false;
    std::vector<std::string> local_times;  ///< Its fields that are taken for times without a zone.
    std::optional<std::int64_t> active_version;
    std::optional<std::int64_t> oldest_version;  ///< Among the rows sent so far, in any run.
  };

  void learn(Json schema_message);
  Route& route_of(std::string_view name);
  void decode_record(Route& route, const JsonSlice& data, std::optional<std::int64_t> version,
                     std::string& out);
  void notice_offsets(Route& route, const JsonSlice& data);
  void drop_records(std::string_view name);
  void activate_version(const Json& message, std::string& out);

  TapCatalog& catalog_;
  ConfiguredCatalog chosen_;
  Bookmarks bookmarks_;
  std::map<std::string, Route, std::less<>> routes_;
  std::vector<Json> new_schemas_;
  std::set<std::string, std::less<>>
      dropped_;  ///< The names of streams whose records were dropped.
  bool drops_states_ = false;
  std::string scratch_;
};

}  // namespace culvert::singer
