#include "connectors/lake/source/parquet_stream.hpp"

#include <algorithm>
#include <set>
#include <span>

#include "connectors/file/source/file_stream.hpp"
#include "connectors/file/source/heading.hpp"
#include "connectors/file/source/selection.hpp"
#include "connectors/file/source/survey.hpp"
#include "connectors/lake/parquet/parquet_file.hpp"
#include "connectors/lake/parquet/schemas.hpp"
#include "connectors/lake/source/folder_columns.hpp"
#include "protocol/text.hpp"
#include "support/parallel.hpp"

namespace culvert::lake {
namespace {

using file::SourceFile;

/// The file source's view of a dataset, for its history and its rules.
class Input {
 public:
  Input(const Dataset& dataset, const Json& state)
      : settings_{.stream = dataset.set.stream},
        finder_(dataset.set, settings_),
        input_(
            std::move(file::find_streams(dataset.set, finder_, settings_, [&](const std::string&) {
                        return state;
                      }).at(0))) {}
  Input(const Input&) = delete;

  file::StreamInput* operator->() { return &input_; }
  file::StreamInput& operator*() { return input_; }

 private:
  file::Settings settings_;
  file::PartFinder finder_;
  file::StreamInput input_;
};

/// What the footers of some files say together. The state remembers it.
struct Footers {
  static constexpr int format_version = 1;

  Json properties = Json::object();
  std::vector<FieldPath> key;
  std::vector<std::string> clashes = {};

  explicit Footers(const Json& memory) {
    if (memory["parquet"] != format_version) return;
    properties = memory["properties"];
    key = paths_from_json(memory["key"]);
  }

  Json memory() const {
    return Json::object(
        {{"parquet", format_version}, {"properties", properties}, {"key", paths_to_json(key)}});
  }

  void add(const ParquetFile& file, const Json& of_folders) {
    // The note has the fields in their first order, and the true types of those in folders.
    Json own = Json::object();
    for (const auto& [name, schema] : file.note().fields.members()) {
      if (file.properties().contains(name) || of_folders.contains(name)) own.set(name, schema);
    }
    own.merge(file.properties());
    merge_properties(properties, own, clashes);
    key = file.note().key;
  }
};

ParquetFile open(const Store& store, const SourceFile& file) {
  return {store.open(file.path, static_cast<std::int64_t>(file.size)), file.path};
}

/// Shows `visit` each of the files in turn, having opened several at once.
void open_each(const Store& store, std::span<const SourceFile> files,
               const std::function<void(const ParquetFile&, const SourceFile&)>& visit) {
  while (!files.empty()) {
    std::vector<std::optional<ParquetFile>> opened(std::min(files.size(), 4 * store.lanes()));
    run_in_parallel(opened.size(), store.lanes(), [&](std::size_t i, std::size_t /*thread*/) {
      try {
        opened[i] = open(store, files[i]);
      } catch (const Error&) {
        files[i].require_unchanged();
        throw;
      }
    });
    for (std::size_t i = 0; i < opened.size(); ++i) visit(*opened[i], files[i]);
    files = files.subspan(opened.size());
  }
}

std::vector<std::string> names_in(const Json& properties) {
  std::vector<std::string> names;
  for (const auto& member : properties.members()) names.push_back(member.first);
  return names;
}

}  // namespace

Stream discover_parquet(const Store& store, const Dataset& dataset, const Inspection& destination,
                        bool is_only_one, Emitter& out) {
  const std::string& name = dataset.set.stream;
  Input input(dataset, destination.state.of({name}));
  if (input->all.files.empty()) throw file::unfinished_error(input->unfinished[0]);
  Stream stream = stream_of(*input, file::stored_fields(destination, name, is_only_one));
  file::Warnings warnings(out, stream.id);
  const Json of_folders = folder_properties(dataset);

  Footers footers(input->history.memory());
  const file::StreamFiles unknown =
      footers.properties.members().empty() ? input->all : input->files(false);
  std::optional<file::Heading> first;
  bool has_unlike = false;
  open_each(store, unknown.files, [&](const ParquetFile& file, const SourceFile& listed) {
    footers.add(file, of_folders);
    const file::Heading heading{listed.path, names_in(file.properties())};
    if (!first) first = heading;
    if (!first->is_unlike(heading, true) || std::exchange(has_unlike, true)) return;
    warnings.add(WarningCode::file_layout,
                 "{} and {} have different columns, and were read as one table. Set "
                 "`stream_per_file: true` for a table of each file, or accept this warning",
                 first->label, heading.label);
  });
  if (!footers.clashes.empty()) {
    const std::set names(footers.clashes.begin(), footers.clashes.end());
    warnings.add(WarningCode::file_types,
                 "the files of stream '{}' give {} types that have none in common, so text or JSON "
                 "holds their values. Choose files with a glob, or accept this warning",
                 name, some_of({names.begin(), names.end()}));
  }

  Json& properties = stream.json_schema.at("properties") = std::move(footers.properties);
  // An empty table has no folders, so only its manifest knows the fields that would be in them.
  for (const Json* more : {&dataset.columns, &of_folders}) {
    for (const auto& [key, schema] : more->members()) {
      if (!properties.contains(key)) properties.set(key, schema);
    }
  }
  const std::vector<std::string> discovered = names_in(properties);
  file::add_origin_fields(properties);
  stream.json_schema.at(extension_key).set("discovered", discovered);
  stream.primary_key = footers.key;
  return stream;
}

void read_parquet(const Store& store, const Dataset& dataset, const ConfiguredStream& stream,
                  const Json& state, Emitter& out) {
  Input input(dataset, stream.incremental() ? state : Json());
  file::Warnings warnings(out, stream.id());
  require_finished(stream, *input, warnings);
  const Json& schema = stream.stream.json_schema;
  const file::Selection selection(stream);
  Json wanted = schema["properties"];
  std::erase_if(wanted.members(),
                [&](const Json::Member& field) { return !selection.wants(field.first); });
  const std::vector<std::string> discovered = schema[extension_key]["discovered"].texts();
  std::set<std::string> known(discovered.begin(), discovered.end());

  const Json of_folders = folder_properties(dataset);
  Footers footers(input->history.memory());
  RecordWriter records(out, stream.id());
  read_new_files(stream, *input, out, warnings, [&](const SourceFile& listed) {
    read_steadily(listed, [&] {
      const ParquetFile file = open(store, listed);
      for (const std::string& name : names_in(file.properties())) {
        if (discovered.empty() || !known.insert(name).second) continue;
        // The file would count as read, and its values of that column would never be loaded.
        throw Error(ErrorKind::transient,
                    "{} has come with the new column '{}' since the files were listed. Run again",
                    listed.path, name);
      }
      file.emit(wanted,
                folder_members(dataset, listed, wanted, file.properties()) +
                    selection.origin_members(listed, {.name = listed.name}),
                records);
      if (!stream.incremental()) return;
      footers.add(file, of_folders);
      input->history.remember(footers.memory());
    });
  });
}

}  // namespace culvert::lake
