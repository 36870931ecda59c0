#include <algorithm>
#include <array>

#include "connectors/file/source/file_source.hpp"
#include "connectors/file/source/file_stream.hpp"
#include "connectors/file/source/read_history.hpp"
#include "connectors/file/source/survey.hpp"
#include "connectors/lake/source/folder_columns.hpp"
#include "connectors/lake/source/parquet_stream.hpp"
#include "connectors/lake/store/file_systems.hpp"

namespace culvert::lake {
namespace {

/// The file source's config for a dataset of text files.
Json text_config(Json config, const Dataset& dataset, bool is_only_one) {
  config.erase("endpoint");
  config.erase("region");
  for (const auto& [name, value] : dataset.text_settings.members()) {
    if (config[name].is_null()) config.set(name, value);
  }
  if (!is_only_one && !config["stream_per_file"].boolean())
    config.set("stream", dataset.set.stream);
  return config;
}

void refuse_text_settings(const Json& config, const std::vector<Dataset>& datasets) {
  if (!std::ranges::all_of(datasets, &Dataset::is_parquet)) return;
  constexpr std::array general{"path", "endpoint", "region", "format", "stream", "stream_per_file"};
  for (const auto& [name, value] : config.members()) {
    if (value.is_null() || std::ranges::count(general, name) > 0) continue;
    throw Error(ErrorKind::configuration, "the source's `{}` is not for Parquet. {}", name,
                name == "types" ? "Set `types` on the stream instead" : "Remove it");
  }
}

std::vector<Stream> discover_text(const Dataset& dataset, const Json& config,
                                  const Inspection& destination, Emitter& out) {
  std::vector<Stream> streams = file::discover_files(dataset.set, config, destination, out).streams;
  const Json of_folders = folder_properties(dataset);
  for (Stream& stream : streams) {
    Json& properties = stream.json_schema.at("properties");
    for (const auto& [key, schema] : of_folders.members()) {
      if (!properties.contains(key)) file::set_added(properties.at(key) = schema);
    }
  }
  return streams;
}

void read_text(Dataset& dataset, const Json& config, const ConfiguredCatalog& catalog,
               const SavedState& state, Emitter& out) {
  Json added;
  for (const ConfiguredStream& stream : catalog.streams) {
    for (const auto& [name, schema] : stream.stream.json_schema["properties"].members()) {
      if (file::is_added(schema)) added.set(name, schema);
    }
  }
  for (file::SourceFile& file : dataset.set.files)
    file.added_members = folder_members(dataset, file, added, {});
  file::read_files(dataset.set, config, catalog, state, out);
}

Stream empty_stream(const Dataset& dataset) {
  Stream stream = file::stream_of(dataset.set.stream, {});
  file::add_origin_fields(stream.json_schema.at("properties") = dataset.columns);
  return stream;
}

void warn_of_repeats(const Dataset& dataset, const ConfiguredStream& stream, const Json& state,
                     Emitter& out) {
  if (dataset.columns.is_null() || !stream.incremental()) return;
  const file::ReadHistory history(state, dataset.set.files);
  const auto is_read = [&](const file::SourceFile& file) { return history.has_read(file); };
  if (history.size() == 0 || dataset.set.files.empty() ||
      std::ranges::any_of(dataset.set.files, is_read))
    return;
  out.warn(Warning::about(stream.id(), WarningCode::rows_may_repeat,
                          "its files were replaced, so all its rows come again, and those that "
                          "were deleted stay. Run `culvert reset`, or use `read: full_refresh`"));
}

class LakeSource : public Source {
 public:
  Json spec() const override {
    Json spec = file::Settings::spec();
    Json& schema = spec.at("connectionSpecification").set("title", "Lake");
    schema.at("properties").merge(Json::parse(R"json({
      "path": {"type": "string", "description": "A file, a folder or a glob, on this machine or after s3://, gs:// or az://."},
      "format": {"type": "string", "enum": ["parquet", "csv", "tsv", "jsonl", "json"], "description": "Default: from the extension, and for text from the content."}
    })json"));
    add_store_settings(spec);
    Capabilities{.rediscover = true}.add_to(spec);
    return spec;
  }

  void check(const Json& config, Emitter& /*out*/) override {
    refuse_text_settings(config, find_datasets(Store(config), config));
  }

  Catalog discover(const Json& config, Emitter& out) override {
    return rediscover(config, {}, out);
  }

  Catalog rediscover(const Json& config, const Inspection& destination, Emitter& out) override {
    const Store store(config);
    const std::vector<Dataset> datasets = find_datasets(store, config);
    refuse_text_settings(config, datasets);
    const bool is_only_one = datasets.size() == 1;
    std::vector<Stream> streams;
    for (const Dataset& dataset : datasets) {
      for (const Warning& warning : dataset.warnings) out.warn(warning);
      try {
        if (!dataset.problem.empty()) throw Error(ErrorKind::configuration, "{}", dataset.problem);
        if (dataset.set.files.empty()) {
          streams.push_back(empty_stream(dataset));
        } else if (dataset.is_parquet) {
          streams.push_back(discover_parquet(store, dataset, destination, is_only_one, out));
        } else {
          std::ranges::move(
              discover_text(dataset, text_config(config, dataset, is_only_one), destination, out),
              std::back_inserter(streams));
        }
      } catch (const Error& error) {
        if (is_only_one || error.kind() == ErrorKind::transient ||
            error.kind() == ErrorKind::system)
          throw;
        streams.push_back(
            {.id = {dataset.set.stream},
             .json_schema = Json::object({{"type", "object"}}),
             .hints = {.problem = fmt::format("{}. Or leave this stream out", error.what())}});
      }
    }
    return {streams};
  }

  void read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
            Emitter& out) override {
    const Store store(config);
    std::vector<Dataset> datasets = find_datasets(store, config);
    const bool is_only_one = datasets.size() == 1;
    if (is_only_one && datasets[0].has_text()) {
      for (const ConfiguredStream& stream : catalog.streams)
        warn_of_repeats(datasets[0], stream, state.of(stream.id()), out);
      return read_text(datasets[0], text_config(config, datasets[0], true), catalog, state, out);
    }
    for (const ConfiguredStream& stream : catalog.streams) {
      const auto dataset = std::ranges::find(datasets, stream.id().name,
                                             [](const Dataset& each) { return each.set.stream; });
      if (dataset != datasets.end()) {
        warn_of_repeats(*dataset, stream, state.of(stream.id()), out);
        if (dataset->has_text()) {
          read_text(*dataset, text_config(config, *dataset, false), {{stream}, catalog.options},
                    state, out);
          continue;
        }
      }
      out.read_stream(stream.id(), catalog.options, [&] {
        if (dataset == datasets.end()) {
          throw Error(ErrorKind::configuration, "no file at {} holds it any longer",
                      config["path"].text());
        }
        if (!dataset->problem.empty())
          throw Error(ErrorKind::configuration, "{}", dataset->problem);
        if (dataset->set.files.empty()) return;
        read_parquet(store, *dataset, stream, state.of(stream.id()), out);
      });
    }
  }
};

}  // namespace
}  // namespace culvert::lake

int main(int argc, char** argv) {
  culvert::lake::LakeSource source;
  const int code = culvert::run_connector(source, argc, argv);
  culvert::lake::close_file_systems();
  return code;
}
