// From Arrow's statuses to Errors.

#pragma once

#include <arrow/result.h>

#include <string_view>
#include <utility>

#include "protocol/error.hpp"

namespace culvert::lake {

/// Whether a store gave it. Otherwise it is about a file's content.
bool is_from_store(const arrow::Status& status);

/// Throws "cannot VERB PATH: ...", with the remedy if there is one.
void require(const arrow::Status& status, std::string_view verb, std::string_view path);

template <typename Value>
Value require(arrow::Result<Value> result, std::string_view verb, std::string_view path) {
  require(result.status(), verb, path);
  return std::move(result).ValueUnsafe();
}

}  // namespace culvert::lake
