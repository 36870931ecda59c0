#pragma once

#include "connectors/sdk/connector.hpp"

namespace culvert::file {

/// The streams in a file, a folder or a glob.
class FileSource : public Source {
 public:
  Json spec() const override;
  void check(const Json& config, Emitter& out) override;
  Catalog discover(const Json& config, Emitter& out) override;
  Catalog rediscover(const Json& config, const Inspection& destination, Emitter& out) override;
  void read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
            Emitter& out) override;
};

}  // namespace culvert::file
