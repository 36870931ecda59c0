#include "connectors/file/destination/target.hpp"

#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <map>

#include "connectors/file/text/csv_layout.hpp"
#include "connectors/sdk/config.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::file {
namespace {

namespace fs = std::filesystem;

void require_supported_mode(const ConfiguredStream& stream, Format format) {
  if (is_keyed(stream.load_mode())) {
    throw Error(ErrorKind::configuration,
                "stream '{}': a file cannot replace rows by key. Use `write: append`, a full "
                "refresh with overwrite, or a database",
                stream.id().label());
  }
  if (format == Format::json && stream.load_mode() == LoadMode::append) {
    throw Error(ErrorKind::configuration,
                "stream '{}': a JSON array cannot be appended to. Write JSON Lines (.jsonl)",
                stream.id().label());
  }
}

}  // namespace

Json Target::spec() {
  Json spec = make_spec(R"json({
    "title": "File",
    "required": ["path"],
    "properties": {
      "path": {"type": "string", "description": "A folder, which gets a file for each stream, or one file such as orders.csv or orders.jsonl.gz, or - for JSON Lines on standard output."},
      "format": {"type": "string", "enum": ["jsonl", "csv", "tsv", "json"], "description": "Default: from the file's extension; in a folder, jsonl."},
      "gzip": {"type": "boolean", "description": "Default: whether the file's name ends in .gz."},
      "delimiter": {"type": "string", "description": "CSV: one character, or tab. Default: a comma."},
      "escape_formulas": {"type": "boolean", "default": true, "description": "CSV: put an apostrophe before text that a spreadsheet would run as a formula."}
    }
  })json");
  spec.set("supportsIncremental", true);
  return spec.set("supported_destination_sync_modes", Json::array({"overwrite", "append"}));
}

Target Target::from_json(const Json& config) {
  Target target{.path = config["path"].text(),
                .delimiter = parse_delimiter(config["delimiter"]),
                .escape_formulas = config["escape_formulas"].boolean(true)};
  const std::string& path = target.path;
  if (path.empty() || path.find('*') != std::string::npos) {
    throw Error(ErrorKind::configuration, "cannot write to '{}'. Name a file or a folder", path);
  }
  std::error_code ignored;
  const fs::file_status status = fs::status(path, ignored);
  if (fs::is_other(status)) {
    throw Error(ErrorKind::configuration, "{} is a pipe or a device. Name a file or a folder",
                path);
  }
  const FileName name(path);
  const bool gzip = name.packing == "gz";
  const bool named_like_file = !name.extension.empty() || !name.packing.empty();
  target.is_folder = fs::exists(status) ? fs::is_directory(status) : !named_like_file;

  std::optional<Format> format = parse_format(config["format"].text());
  if (!format && target.is_folder) format = Format::jsonl;
  if (!format && (gzip || name.packing.empty())) format = name.format();
  if (!format) {
    throw Error(ErrorKind::configuration,
                "cannot tell what to write to {}. Name a .csv, .tsv, .jsonl or .json file, set "
                "`format`, or end a folder's path with /",
                path);
  }
  target.format = *format;
  target.gzip = config["gzip"].boolean(!target.is_folder && gzip);
  if (!target.is_folder && name.extension == "psv" && !target.delimiter) target.delimiter = '|';
  return target;
}

void Target::require_writable() const {
  fs::path folder = is_folder ? fs::absolute(path) : fs::absolute(path).parent_path();
  std::error_code ignored;
  while (!fs::exists(folder, ignored)) folder = folder.parent_path();
  if (::access((folder / ".").c_str(), W_OK | X_OK) != 0) {
    throw errno_error("cannot write in " + folder.string(), ErrorKind::configuration);
  }
}

std::vector<std::string> Target::paths(const ConfiguredCatalog& catalog) const {
  if (!is_folder && catalog.streams.size() > 1) {
    throw Error(ErrorKind::configuration,
                "{} can hold one stream, and there are {}. Choose one with --stream, or write to a "
                "folder",
                path, catalog.streams.size());
  }
  std::vector<std::string> result;
  std::map<std::string, StreamId> owners;
  for (const ConfiguredStream& stream : catalog.streams) {
    require_supported_mode(stream, format);
    const std::string name =
        fmt::format("{}.{}{}", stem_for(stream), to_string(format), gzip ? ".gz" : "");
    // Some file systems ignore case.
    if (const auto [owner, added] = owners.emplace(ascii_lower(name), stream.id()); !added) {
      throw Error(
          ErrorKind::configuration,
          "streams '{}' and '{}' would share the file {}. Give one of them another `table:`",
          owner->second.label(), stream.id().label(), name);
    }
    result.push_back(is_folder ? (fs::path(path) / name).string() : path);
  }
  return result;
}

std::string stem_for(const ConfiguredStream& stream) {
  // Leaves room for an extension within the 255 bytes that file systems allow.
  constexpr std::size_t max_stem_bytes = 200;
  std::string name = stream.options.table.empty() ? stream.id().name : stream.options.table;
  const auto is_unsafe = [](unsigned char c) { return c == '/' || c == '\\' || c < ' '; };
  std::ranges::replace_if(name, is_unsafe, '_');
  for (std::size_t i = 0; i < name.size() && name[i] == '.'; ++i) name[i] = '_';
  if (name.size() <= max_stem_bytes) return name;
  return fmt::format("{}_{}", utf8_prefix(name, max_stem_bytes), md5_hex(name).substr(0, 8));
}

}  // namespace culvert::file
