#pragma once

#include <string>

#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

inline constexpr const char* database_spec = R"({
  "supported_destination_sync_modes": ["overwrite", "append", "append_dedup"],
  "culvert": {"capabilities": ["history", "state", "reset"]}})";
inline constexpr const char* third_party_spec =
    R"({"supported_destination_sync_modes": ["overwrite", "append"]})";

inline constexpr const char* shop_catalog = R"({"streams": [
  {"name": "users", "namespace": "app", "supported_sync_modes": ["full_refresh", "incremental"],
   "source_defined_primary_key": [["id"]],
   "json_schema": {"properties": {
     "id": {"type": "integer"}, "at": {"type": "integer"}, "ssn": {"type": "string"},
     "email": {"type": "string", "culvert": {"native": {"postgres": "citext"}}},
     "home": {"properties": {"city": {"type": "string"}, "street": {"type": "string"}}}}}},
  {"name": "events", "namespace": "app", "supported_sync_modes": ["full_refresh", "incremental"],
   "json_schema": {"properties": {"at": {"type": "integer"}, "kind": {"type": "string"}}}},
  {"name": "totals", "namespace": "app", "culvert": {"named_only": true},
   "json_schema": {"properties": {"ssn": {"type": "string"}, "sum": {"type": "number"}}}}]})";

/// Plans a connection file that has `settings` from its second line on.
inline SyncPlan plan_of(const std::string& settings, const char* spec = database_spec,
                        const SyncOptions& options = {}, const char* catalog = shop_catalog) {
  const std::string text = "name: shop\n" + settings + "\nsource: a\ndestination: b\n";
  return {parse_connection(text, "f.yaml"), Catalog::from_json(Json::parse(catalog)),
          Json::parse(spec), options};
}

}  // namespace culvert::orchestrator
