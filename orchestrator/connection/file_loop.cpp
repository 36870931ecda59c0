#include "orchestrator/connection/file_loop.hpp"

#include <fnmatch.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "orchestrator/connection/bundled.hpp"
#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

bool both_ends_are(const Connection& connection, std::string_view connector) {
  return std::ranges::all_of(
      std::array{&connection.source, &connection.destination},
      [&](auto end) { return end->kind == ConnectorKind::bundled && end->reference == connector; });
}

fs::path path_of(const Endpoint& end, const std::string& folder) {
  std::error_code unreadable;
  return fs::weakly_canonical(fs::absolute(folder) / end.config["path"].text(), unreadable);
}

bool covers(const fs::path& source, const fs::path& output) {
  std::error_code absent;
  if (fs::equivalent(source, output, absent) ||
      fs::equivalent(source, output.parent_path(), absent))
    return true;
  const bool any_depth = source.string().find("**") != std::string::npos;
  const std::string pattern = replace_all(source.string(), "**/", "*");
  return !source.empty() &&
         fnmatch(pattern.c_str(), output.c_str(), any_depth ? 0 : FNM_PATHNAME) == 0;
}

}  // namespace

void refuse_file_loop(const Connection& connection) {
  const Endpoint& destination = connection.destination;
  if (!both_ends_are(connection, connector_of_files)) return;
  if (destination.uses_standard_stream()) return;
  fs::path output = path_of(destination, connection.folder);
  if (std::error_code absent; !output.has_extension() || fs::is_directory(output, absent)) {
    output /= "stream." + destination.config["format"].optional_text().value_or("jsonl");
  }
  if (!covers(path_of(connection.source, connection.folder), output)) return;
  throw Error(ErrorKind::configuration,
              "the destination '{}' is also the source, or among its files. Name another",
              destination.config["path"].text());
}

bool read_blocks_commit(const Connection& connection, const Stream& stream) {
  std::error_code absent;
  return !stream.hints.blocks_file.empty() && connection.destination.config.contains("path") &&
         fs::equivalent(fs::absolute(connection.folder) / stream.hints.blocks_file,
                        path_of(connection.destination, connection.folder), absent);
}

}  // namespace culvert::orchestrator
