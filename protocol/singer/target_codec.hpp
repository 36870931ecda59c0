#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/catalog.hpp"
#include "protocol/envelope.hpp"

namespace culvert::singer {

/// Makes a target look like an Airbyte destination.
///
/// A target prints only some of the states that it is given, often just the last, and Airbyte's
/// states each cover one stream. So it is given a counter, and printing N acknowledges the first N.
class TargetCodec {
 public:
  /// `version` marks the rows of overwritten streams, and must rise from run to run.
  TargetCodec(const ConfiguredCatalog& catalog, std::int64_t version);

  /// Appends the target's input for one Airbyte message.
  void encode(std::string_view line, std::string& out);

  /// Appends the STATE echoes that a line of the target's output stands for; any other line stays
  /// as it is.
  void decode(std::string_view line, std::string& out);

 private:
  struct Route {
    std::string name;
    Json schema_message;  ///< Null once sent.
    std::string record_prefix;
    bool overwrites = false;
    bool carries_deletes = false;
  };

  /// Sends the stream's SCHEMA if this is its first use.
  Route& open(const StreamId& stream, std::string& out);
  void encode_trace(const Json& message, std::string& out);
  void append_counter(std::string& out) const;

  std::int64_t version_;
  std::map<StreamId, Route> routes_;
  EnvelopeScanner scanner_;
  std::int64_t states_sent_ = 0;
  /// STATE messages by their number, for each stream or for shared state.
  std::map<std::optional<StreamId>, std::map<std::int64_t, std::string>> unacknowledged_;
};

}  // namespace culvert::singer
