#pragma once

#include "connectors/file/source/file_set.hpp"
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

// Its two halves, for files that were listed elsewhere.
Catalog discover_files(const FileSet& set, const Json& config, const Inspection& destination,
                       Emitter& out);
void read_files(const FileSet& set, const Json& config, const ConfiguredCatalog& catalog,
                const SavedState& state, Emitter& out);

}  // namespace culvert::file
