#pragma once

// How the source's schema differs from the one that the last run saw.

#include <map>
#include <string>
#include <vector>

#include "orchestrator/plan/sync_plan.hpp"

namespace culvert::orchestrator {

struct SchemaChange {
  enum class Kind { added, gone, retyped, new_stream };

  StreamId stream;
  Kind kind;
  FieldPath field;
  std::string from;  ///< Types, where they are known.
  std::string to;

  /// "'age' changed from integer to text".
  std::string describe() const;
  Json to_json() const;
};

/// For Derivation::declared.
std::map<FieldPath, std::string> declared_fields(const Field& record, const FieldFilter& filter);

/// Fields that the user has excluded, now or then, do not count. Nor does a new stream that the
/// user has named.
std::vector<SchemaChange> find_schema_changes(const SyncPlan& plan, const Inspection& stored);

}  // namespace culvert::orchestrator
