#pragma once

#include "orchestrator/connector/pipeline.hpp"

namespace culvert::orchestrator {

/// Either `where` or `fields` is empty.
struct EraseRequest {
  std::vector<std::string> streams;                        ///< Patterns.
  std::vector<std::pair<std::string, std::string>> where;  ///< Fields and their values.
  std::vector<std::string> fields;
  bool dry_run = false;
};

struct EraseResult {
  std::vector<StreamId> streams;
  std::vector<TableEffect> tables;
  Json json;  ///< As --json prints it and the history keeps it. It has none of the values.

  std::int64_t rows() const;
};

/// The places that may still hold what was erased.
const std::vector<std::string>& out_of_reach();

/// It never starts the source.
EraseResult erase(Pipeline& pipeline, const EraseRequest& request);

}  // namespace culvert::orchestrator
