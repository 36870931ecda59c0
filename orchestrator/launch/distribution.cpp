#include "orchestrator/launch/distribution.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

/// What follows `prefix` in the lines that start with it, up to the first blank line.
std::vector<std::string> values_after(std::string_view prefix, const fs::path& file) {
  std::vector<std::string> values;
  for (const std::string& line : split(fs::exists(file) ? read_file(file) : "", '\n')) {
    if (line.empty() || line == "\r") break;
    if (line.starts_with(prefix)) values.emplace_back(trim(line.substr(prefix.size())));
  }
  return values;
}

Distribution read_distribution(const fs::path& folder) {
  const fs::path metadata = folder / "METADATA";
  const fs::path origin = folder / "direct_url.json";
  Distribution found{.name = normalized_name(join(values_after("Name:", metadata), "")),
                     .version = join(values_after("Version:", metadata), ""),
                     .from_location = fs::exists(origin),
                     .requirements = values_after("Requires-Dist:", metadata)};
  if (found.from_location) found.commit = read_json_file(origin)["vcs_info"]["commit_id"].text();
  for (const std::string& entry : values_after("../../../bin/", folder / "RECORD")) {
    const std::string program = split(entry, ',').at(0);
    if (program.find('/') == std::string::npos) found.programs.push_back(program);
  }
  std::ranges::sort(found.programs);
  return found;
}

}  // namespace

std::vector<Distribution> distributions_in(const std::string& virtualenv) {
  std::vector<Distribution> found;
  for (const fs::directory_entry& version : fs::directory_iterator(fs::path(virtualenv) / "lib")) {
    std::error_code not_python;
    for (const fs::directory_entry& package :
         fs::directory_iterator(version.path() / "site-packages", not_python)) {
      if (package.path().extension() == ".dist-info") found.push_back(read_distribution(package));
    }
  }
  std::ranges::sort(found, {}, &Distribution::name);
  return found;
}

std::string package_name(const std::string& requirement) {
  const auto end = std::ranges::find_if(requirement, [](unsigned char c) {
    return std::isalnum(c) == 0 && c != '-' && c != '_' && c != '.';
  });
  const bool is_location = end != requirement.end() && (*end == '/' || *end == ':' || *end == '+');
  const std::string name(requirement.begin(), end);
  return is_location || name.empty() || name[0] == '.' ? "" : name;
}

std::string normalized_name(const std::string& requirement) {
  return replace_all(replace_all(ascii_lower(package_name(requirement)), "_", "-"), ".", "-");
}

}  // namespace culvert::orchestrator
