#pragma once

#include <vector>

#include "connectors/file/text/csv_layout.hpp"
#include "connectors/file/text/csv_sample.hpp"

namespace culvert::file {

/// What looks wrong at the start of a file that has a header, unless a setting has settled it.
std::vector<LayoutDoubt> find_doubts(const Sample& sample, const LayoutSettings& settings);

}  // namespace culvert::file
