#pragma once

// What the commands that write a folder of files have in common.

#include <filesystem>
#include <map>
#include <string>
#include <string_view>

namespace culvert::orchestrator {

using Terms = std::map<std::string_view, std::string>;

/// `text` with each @term@ replaced. The replacements are not searched for terms.
std::string fill_template(std::string_view text, const Terms& terms);

/// `files` has texts by their relative paths. One that starts with "#!" is made executable.
void write_files(const std::map<std::string, std::string>& files,
                 const std::filesystem::path& folder);

}  // namespace culvert::orchestrator
