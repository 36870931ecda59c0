#pragma once

// A connector implements Source or Destination, and its main() returns run_connector(). The SDK
// parses the command line, reads the files, and turns an exception into an error trace and exit
// code 1.

#include "connectors/sdk/emitter.hpp"
#include "connectors/sdk/message_reader.hpp"
#include "protocol/catalog.hpp"
#include "protocol/json.hpp"
#include "protocol/state.hpp"

namespace culvert {

class Connector {
 public:
  virtual ~Connector() = default;

  /// The SPEC payload; see make_spec(). A config is checked against it before any other call.
  virtual Json spec() const = 0;

  /// Throws an Error, with the remedy, unless the connector can work with `config`.
  virtual void check(const Json& config, Emitter& out) = 0;
};

class Source : public Connector {
 public:
  virtual Catalog discover(const Json& config, Emitter& out) = 0;

  /// For a source with the `rediscover` capability: the same, knowing what earlier runs have left.
  virtual Catalog rediscover(const Json& config, const Inspection& /*destination*/, Emitter& out) {
    return discover(config, out);
  }
  /// Emits each stream between STARTED and COMPLETE (see Emitter::read_stream). A checkpoint must
  /// cover every record before it, and none after it.
  virtual void read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
                    Emitter& out) = 0;
};

class Destination : public Connector {
 public:
  /// Reads `input` to its end. Echoes a STATE only when the records before it are stored, and
  /// replaces old data only if MessageReader::completed(): a killed source ends the input too.
  virtual void write(const Json& config, const ConfiguredCatalog& catalog, MessageReader& input,
                     Emitter& out) = 0;

  /// For a destination with the `inspect` or `state` capability. It changes nothing.
  virtual Inspection inspect(const Json& config, const ConfiguredCatalog& catalog);
};

int run_connector(Source& source, int argc, char** argv);
int run_connector(Destination& destination, int argc, char** argv);

}  // namespace culvert
