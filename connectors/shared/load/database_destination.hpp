#pragma once

#include <memory>

#include "connectors/sdk/connector.hpp"
#include "connectors/shared/load/warehouse.hpp"

namespace culvert {

/// A destination for any SQL database. One database adds a Dialect, a Warehouse and a BulkWriter.
class DatabaseDestination : public Destination {
 public:
  Json spec() const final;
  void check(const Json& config, Emitter& out) final;
  void write(const Json& config, const ConfiguredCatalog& catalog, MessageReader& input,
             Emitter& out) final;
  Inspection inspect(const Json& config, const ConfiguredCatalog& catalog) final;

 protected:
  enum class Intent { look, write };

  /// The JSON Schema of the config; see make_spec().
  virtual std::string_view config_schema() const = 0;
  /// Those beyond what every database destination has.
  virtual Capabilities own_capabilities() const { return {}; }
  /// To `look` leaves no trace, not even an empty file.
  virtual std::unique_ptr<Warehouse> open(const Json& config, Intent intent) const = 0;

 private:
  void resolve_lost_commit(const Json& config, const RunOptions& run, const Error& lost,
                           const std::string& stored_id) const;
};

}  // namespace culvert
