#include "connectors/lake/destination/target.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>

#include "connectors/file/text/csv_layout.hpp"
#include "connectors/lake/names.hpp"
#include "connectors/lake/store/file_systems.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::lake {
namespace {

std::int64_t parse_file_size(const std::string& text) {
  constexpr std::int64_t least = 100'000;
  // S3 copies no larger object in one request.
  constexpr std::int64_t most = 5'000'000'000;
  constexpr std::array<std::pair<std::string_view, std::int64_t>, 8> units{{{"", 1},
                                                                            {"b", 1},
                                                                            {"kb", 1000},
                                                                            {"mb", 1'000'000},
                                                                            {"gb", 1'000'000'000},
                                                                            {"kib", 1 << 10},
                                                                            {"mib", 1 << 20},
                                                                            {"gib", 1 << 30}}};
  const std::size_t end = std::min(text.find_first_not_of("0123456789"), text.size());
  const std::int64_t count = parse_integer(text.substr(0, end)).value_or(0);
  for (const auto& [unit, bytes] : units) {
    if (ascii_lower(trim(text.substr(end))) != unit || count > most / bytes) continue;
    if (count * bytes >= least) return count * bytes;
  }
  throw Error(ErrorKind::configuration, "`file_size` must be from 100KB to 5GB, such as 128MB");
}

bool names_a_file(const std::string& path) {
  const file::FileName name(path);
  const std::size_t scheme = path.find("://");
  std::error_code absent;
  const bool is_folder = scheme == std::string::npos ? std::filesystem::is_directory(path, absent)
                                                     : path.find('/', scheme + 3) == path.npos;
  return !is_folder && (is_parquet_name(path) || name.format() || name.is_workbook());
}

}  // namespace

Json Target::spec() {
  Json spec = file::Target::spec();
  spec.at("connectionSpecification")
      .set("title", "Lake")
      .at("properties")
      .merge(Json::parse(R"json({
    "path": {"type": "string", "description": "A folder, which gets a folder of parts for each stream, or one file such as orders.parquet. On this machine, or after s3://, gs:// or az://."},
    "format": {"type": "string", "enum": ["parquet", "csv", "tsv", "jsonl"], "description": "Default: from the file's extension; in a folder, parquet."},
    "partition_by": {"type": ["array", "string"], "items": {"type": "string"}, "description": "Fields whose values become KEY=VALUE folders, in each stream that has them. run_date is the day of the run."},
    "file_size": {"type": "string", "description": "The most that a part may hold. Default: 128MB."}
  })json"));
  add_store_settings(spec);
  return spec;
}

Target Target::from_json(const Json& config) {
  const std::string& path = config["path"].text();
  const file::FileName name(path);
  const bool is_file = names_a_file(path);
  const Json& keys = config["partition_by"];
  Target target{.path = is_file ? path : as_folder(path),
                .text = {.gzip = config["gzip"].boolean(is_file && name.packing == "gz"),
                         .delimiter = file::parse_delimiter(config["delimiter"]),
                         .escape_formulas = config["escape_formulas"].boolean(true),
                         .has_empty_lines = !is_file},
                .partition_by = keys.is_string() ? std::vector{keys.text()} : keys.texts()};
  if (path.find('*') != std::string::npos)
    throw Error(ErrorKind::configuration, "cannot write to '{}'. Name a file or a folder", path);

  std::optional<file::Format> format = file::parse_format(config["format"].text());
  if (config["format"].is_null() && is_file) format = name.format();
  target.is_parquet = !format;
  target.text.format = format.value_or(file::Format::jsonl);
  if (is_file && (name.is_workbook() || format == file::Format::json ||
                  (!name.packing.empty() && name.packing != "gz"))) {
    throw Error(
        ErrorKind::configuration,
        "cannot write {}. Name a .parquet, .csv or .jsonl file, or end a folder's path with /",
        path);
  }
  if (target.is_parquet && (target.text.gzip || target.text.delimiter)) {
    throw Error(ErrorKind::configuration,
                "`gzip` and `delimiter` are not for Parquet. Remove them, or set `format`");
  }
  if (std::set(target.partition_by.begin(), target.partition_by.end()).size() <
      target.partition_by.size())
    throw Error(ErrorKind::configuration, "`partition_by` names a field twice");

  if (!is_file) {
    target.file_size = parse_file_size(config["file_size"].optional_text().value_or("128MB"));
  } else if (!target.partition_by.empty() || config["file_size"].is_string()) {
    throw Error(ErrorKind::configuration,
                "{} is one file, so it has no `partition_by` or `file_size`. Name a folder", path);
  }
  return target;
}

std::string Target::extension() const {
  return is_parquet ? "parquet"
                    : fmt::format("{}{}", to_string(text.format), text.gzip ? ".gz" : "");
}

void Target::require_place(const Store& store) const {
  if (store.is_local()) return file::Target{path, !is_one_file()}.require_writable();
  store.require_bucket(path);
}

}  // namespace culvert::lake
