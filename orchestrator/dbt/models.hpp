#pragma once

#include <map>
#include <string>

#include "orchestrator/dbt/loaded_stream.hpp"

namespace culvert::orchestrator::dbt {

/// What the models of one table are called, and what they read.
struct ModelLinks {
  std::string model;
  std::string raw;  ///< The Jinja call that gives the stream's raw table.
  const TableLayout* parent = nullptr;
  std::string parent_model;
};

/// The SQL of the models that rebuild `table`, one of the stream's `modelled`, by their names.
std::map<std::string, std::string> table_models(const LoadedStream& stream,
                                                const TableLayout& table, const ModelLinks& links);

}  // namespace culvert::orchestrator::dbt
