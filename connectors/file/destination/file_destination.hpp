#pragma once

#include "connectors/sdk/connector.hpp"

namespace culvert::file {

/// One file for each stream. No file changes until the input has ended well.
class FileDestination : public Destination {
 public:
  Json spec() const override;
  void check(const Json& config, Emitter& out) override;
  void write(const Json& config, const ConfiguredCatalog& catalog, MessageReader& input,
             Emitter& out) override;
  Inspection inspect(const Json& config, const ConfiguredCatalog& catalog) override;
};

}  // namespace culvert::file
