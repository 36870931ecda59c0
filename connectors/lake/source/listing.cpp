#include "connectors/lake/source/listing.hpp"

#include <algorithm>
#include <filesystem>
#include <map>

#include "connectors/lake/manifest_log.hpp"
#include "connectors/lake/names.hpp"
#include "connectors/lake/parquet/schemas.hpp"
#include "connectors/lake/source/stored_files.hpp"
#include "protocol/text.hpp"

namespace culvert::lake {
namespace {

using file::SourceFile;

/// A folder, cut before the KEY=VALUE folders that end it.
struct TableFolder {
  std::string parent;
  std::string name;
  std::string partition;

  TableFolder(const Store& store, const std::string& folder) {
    parent = store.is_local()
                 ? (std::filesystem::current_path() / folder / "").lexically_normal().string()
                 : folder;
    for (;; partition.insert(0, name + "/")) {
      parent.pop_back();
      name = parent.substr(parent.rfind('/') + 1);
      parent = folder_of(parent);
      if (name.find('=') == std::string::npos) break;
    }
  }

  bool is_top() const { return parent.empty() || parent.ends_with("://"); }
};

/// Without its files.
Dataset dataset_of(const Folder& folder, const std::string& stream) {
  const std::string format = folder.format.substr(0, folder.format.find('.'));
  Dataset dataset{.set = {stream}, .is_parquet = format == "parquet", .columns = Json::object()};
  Json types;
  for (const Column& column : folder.layout.tables.at(0).columns) {
    if (column.part != Part::field) continue;
    dataset.columns.set(column.name, schema_for(column.type));
    types.set(column.name, to_string(column.type.kind));
  }
  Json& settings = dataset.text_settings.set("format", format);
  if (format != "csv" && format != "tsv") return dataset;
  const char* const usual_delimiter = format == "csv" ? "," : "tab";
  settings.merge(
      Json::object({{"delimiter", folder.delimiter.empty() ? usual_delimiter : folder.delimiter},
                    {"header", true},
                    {"skip_rows", 0},
                    {"skip_after_header", 0},
                    {"skip_footer", 0},
                    {"decimal", "."},
                    {"quoting", "doubled"},
                    {"unwrap", false},
                    {"types", types},
                    {"keeps_empty_rows", true}}));
  return dataset;
}

class Finder {
 public:
  Finder(const Store& store, const Json& config)
      : store_(store),
        config_(config),
        plain_(store.is_local() ? nullptr : files_in(store, false)),
        parts_(files_in(store, true)) {}

  std::vector<Dataset> find(const std::string& path) {
    const std::size_t wildcard = path.find_first_of("*?[");
    const bool may_be_file = !path.ends_with('/') && (wildcard == path.npos || store_.is_local());
    if (const std::optional<Object> object = may_be_file ? store_.find(path) : std::nullopt) {
      add({file::FileName(path).stem, true, {file_of(folder_of(path), *object)}}, folder_of(path));
    } else if (std::error_code absent;
               wildcard == std::string::npos ||
               (store_.is_local() && std::filesystem::is_directory(path, absent))) {
      add_folder(as_folder(path));
    } else {
      const std::string folder = folder_of(path.substr(0, wildcard));
      add_matches(folder, path.substr(folder.size()));
    }
    return std::move(found_);
  }

 private:
  SourceFile file_of(const std::string& folder, const Object& object) const {
    return {folder + object.name, object.name, static_cast<std::uint64_t>(object.size),
            object.modified_nanos, plain_};
  }

  file::FileSet set_of(const std::string& folder, const std::vector<Object>& objects) const {
    const std::string name = TableFolder(store_, folder).name;
    file::FileSet set{name.empty() ? "files" : name};
    for (const Object& object : objects) set.files.push_back(file_of(folder, object));
    return set;
  }

  void add_matches(const std::string& folder, const std::string& pattern) {
    const int depth = pattern.find("**") != std::string::npos
                          ? Store::any_depth
                          : static_cast<int>(std::ranges::count(pattern, '/'));
    std::vector<Object> objects = store_.list(folder, depth);
    std::erase_if(objects, [&](const Object& object) { return !is_match(object.name, pattern); });
    add(set_of(folder, objects), folder);
  }

  void add_folder(const std::string& folder) {
    if (const TableFolder table(store_, folder); add_if_in_lake(table)) return;
    const Manifest manifest = add_lake(folder, "", "");
    std::vector<Object> objects = store_.list(folder, Store::any_depth);
    for (const Object& object : objects) refuse_nested_tables(folder, object.name);
    std::erase_if(objects, [&](const Object& object) {
      return !is_match(object.name, "**") ||
             manifest.folders.contains(object.name.substr(0, object.name.find('/')));
    });
    if (config_["stream"].is_string() || config_["stream_per_file"].boolean() ||
        !has_folder_per_table(objects))
      return add_data_files(folder, objects);
    std::map<std::string, std::vector<Object>> tables;
    for (Object& object : objects) {
      const std::size_t end = object.name.find('/') + 1;
      std::vector<Object>& table = tables[object.name.substr(0, end)];
      object.name.erase(0, end);
      table.push_back(std::move(object));
    }
    // Beside folders, the files at the top are a README and the like.
    if (tables.size() > 1 || !found_.empty()) tables.erase("");
    for (const auto& [name, own] : tables) add_data_files(folder + name, own);
  }

  static void refuse_nested_tables(const std::string& folder, const std::string& name) {
    if (const std::size_t own = name.find(fmt::format("/{}manifest/", own_folder));
        own != name.npos) {
      throw Error(ErrorKind::configuration, "{} holds the lake {}. Make that the `path`", folder,
                  folder + name.substr(0, own + 1));
    }
    const std::string format = table_format_of(name);
    if (format.empty()) return;
    throw Error(ErrorKind::configuration,
                "{}{} shows a table of {}, whose files also hold the rows that were deleted or "
                "replaced. Export the table, or read the files as they are with a glob",
                folder, name, format);
  }

  void add_data_files(const std::string& folder, const std::vector<Object>& objects) {
    file::FileSet set = set_of(folder, objects);
    const auto is_parquet = [](const SourceFile& file) { return is_parquet_name(file.name); };
    if (!wants_parquet(set) || std::ranges::none_of(set.files, is_parquet)) {
      if (!wants_parquet(set)) set.keep_data_files(config_["stream_per_file"].boolean());
      return add(std::move(set), folder);
    }
    std::vector<std::string> others;
    for (const SourceFile& file : set.files) {
      if (!is_parquet(file)) others.push_back(file.name);
    }
    std::erase_if(set.files, std::not_fn(is_parquet));
    add(std::move(set), folder);
    if (others.empty()) return;
    warn(WarningCode::file_skipped,
         fmt::format("{} in {} will not be read, for want of the extension .parquet. A glob reads "
                     "whatever files it matches",
                     some_of(others), folder));
  }

  bool wants_parquet(const file::FileSet& set) const {
    if (config_["format"].is_string()) return config_["format"] == "parquet";
    return std::ranges::any_of(set.files, is_parquet_name, &SourceFile::name);
  }

  void add(file::FileSet set, const std::string& folder) {
    if (set.files.empty()) return;
    if (config_["stream"].is_string()) set.stream = config_["stream"].text();
    Dataset dataset{.is_parquet = wants_parquet(set),
                    .outer_folders = TableFolder(store_, folder).partition};
    if (!dataset.is_parquet || !config_["stream_per_file"].boolean()) {
      dataset.set = std::move(set);
      return found_.push_back(std::move(dataset));
    }
    for (const SourceFile& file : set.files) {
      dataset.set = {folder_of(file.name) + file::FileName(file.name).stem, set.single, {file}};
      found_.push_back(dataset);
    }
  }

  /// For one stream of a lake, or a partition of it.
  bool add_if_in_lake(const TableFolder& table) {
    try {
      if (table.is_top() || !ManifestLog(store_, table.parent).exists()) return false;
    } catch (const Error& error) {
      // The user may have rights to this folder alone.
      if (error.kind() != ErrorKind::configuration) throw;
      return false;
    }
    if (!ManifestLog(store_, table.parent).read().folders.contains(table.name)) return false;
    add_lake(table.parent, table.name, table.partition);
    return true;
  }

  /// Adds the committed parts of one folder of a lake, or of all, and returns its manifest.
  Manifest add_lake(const std::string& root, const std::string& only,
                    const std::string& partition) {
    const ManifestLog log(store_, root);
    Manifest manifest = log.read();
    for (int attempt = 1; !manifest.folders.empty(); ++attempt) {
      found_.clear();
      bool is_whole = true;
      for (const auto& [name, folder] : manifest.folders) {
        if (folder.layout.settings && (only.empty() || name == only))
          is_whole = add_parts(root, manifest, name, partition) && is_whole;
      }
      if (is_whole || attempt == 5) break;
      // What seemed amiss may have been another run's commit.
      Manifest latest = log.read();
      if (latest.changes == manifest.changes) break;
      manifest = std::move(latest);
    }
    return manifest;
  }

  /// Returns false if it had to warn.
  bool add_parts(const std::string& root, const Manifest& manifest, const std::string& name,
                 const std::string& partition) {
    const Folder& folder = manifest.folders.at(name);
    const std::string place = name + "/" + partition;
    std::map<std::string, Object> present;
    for (Object& object : store_.list(root + place, Store::any_depth)) {
      if (is_match(object.name, "**") && !manifest.retired.contains(place + object.name))
        present[object.name] = object;
    }
    Dataset dataset = dataset_of(folder, config_["stream"].optional_text().value_or(name));
    dataset.outer_folders = partition;
    std::vector<std::string> missing;
    for (const auto& [part, millis] : folder.parts) {
      if (!part.starts_with(partition)) continue;
      const std::string below = part.substr(partition.size());
      std::string path = root + place + below;
      const auto listed = present.extract(below);
      const std::optional<Object> object =
          listed ? listed.mapped() : find_unpublished(root, manifest, place + below, path);
      if (!object) {
        missing.push_back(below);
        continue;
      }
      dataset.set.files.push_back(
          {path, below, static_cast<std::uint64_t>(object->size), millis * 1'000'000, parts_});
    }
    if (dataset.set.files.empty() && missing.empty() && !partition.empty()) return true;
    if (dataset.set.files.empty() && !missing.empty()) {
      dataset.problem = fmt::format(
          "all its committed parts in {}{} are gone. Sync it again, or leave this stream out", root,
          place);
      found_.push_back(std::move(dataset));
      return false;
    }
    found_.push_back(std::move(dataset));
    if (!missing.empty()) {
      warn(WarningCode::file_skipped,
           fmt::format("{} in {}{} were committed, and are gone. If they were deleted on purpose, "
                       "accept this warning",
                       some_of(missing), root, place));
    }
    if (!present.empty()) {
      warn(WarningCode::file_skipped,
           fmt::format("{}{}{} will not be read, because no run has committed it. A glob reads "
                       "whatever files it matches",
                       root, place, present.begin()->first));
    }
    return missing.empty() && present.empty();
  }

  /// A committed part may still be in staging, or have just left it. Sets `path` to where it is.
  std::optional<Object> find_unpublished(const std::string& root, const Manifest& manifest,
                                         const std::string& part, std::string& path) const {
    const auto staged = manifest.unpublished.find(part);
    if (staged == manifest.unpublished.end()) return std::nullopt;
    std::optional<Object> object = store_.find(root + staged->second);
    if (!object) return store_.find(path);
    path = root + staged->second;
    return object;
  }

  /// Of the last dataset.
  void warn(WarningCode code, const std::string& text) {
    found_.back().warnings.push_back(Warning::about({found_.back().set.stream}, code, text));
  }

  const Store& store_;
  const Json& config_;
  std::shared_ptr<file::FileStore> plain_;
  std::shared_ptr<file::FileStore> parts_;
  std::vector<Dataset> found_;
};

}  // namespace

std::vector<Dataset> find_datasets(const Store& store, const Json& config) {
  const std::string& path = config["path"].text();
  std::vector<Dataset> datasets = Finder(store, config).find(path);
  if (datasets.empty()) {
    store.require_bucket(path);
    throw Error(ErrorKind::configuration, "there are no files at {}. Check `path`", path);
  }
  if (datasets.size() > 1 && config["stream"].is_string()) {
    throw Error(ErrorKind::configuration,
                "`stream` names one stream, and {} holds several. Remove it, or add a stream's "
                "folder to `path`",
                path);
  }
  return datasets;
}

}  // namespace culvert::lake
