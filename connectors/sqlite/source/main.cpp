#include "connectors/sdk/config.hpp"
#include "connectors/sdk/connector.hpp"
#include "connectors/shared/extract/read.hpp"
#include "connectors/sqlite/source/snapshot.hpp"

namespace culvert::sqlite_source {
namespace {

class SqliteSource : public Source {
 public:
  Json spec() const override {
    return extract::as_database_spec(make_spec(R"({
      "title": "SQLite source",
      "required": ["path"],
      "properties": {
        "path": {"type": "string", "description": "The database file. It is opened read-only."},
        "lock_timeout": {
          "type": "string", "default": "1m",
          "description": "How long to wait for another program's lock."
        }
      }
    })"));
  }

  void check(const Json& config, Emitter& /*out*/) override { const Snapshot opened(config); }

  Catalog discover(const Json& config, Emitter& /*out*/) override {
    return Snapshot(config).discover();
  }

  void read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
            Emitter& out) override {
    Snapshot snapshot(config);
    extract::Lanes lanes(snapshot, out, catalog.options);
    extract::read_catalog(lanes, catalog, state);
  }
};

}  // namespace
}  // namespace culvert::sqlite_source

int main(int argc, char** argv) {
  culvert::sqlite_source::SqliteSource source;
  return culvert::run_connector(source, argc, argv);
}
