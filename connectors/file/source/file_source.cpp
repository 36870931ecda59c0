#include "connectors/file/source/file_source.hpp"

#include <algorithm>
#include <cmath>
#include <filesystem>
#include <numeric>
#include <set>

#include "connectors/file/source/file_stream.hpp"
#include "connectors/file/source/read_history.hpp"
#include "connectors/file/source/record_emitter.hpp"
#include "connectors/file/source/survey.hpp"

namespace culvert::file {
namespace {

double total_size(const std::vector<SourceFile>& files) {
  return std::transform_reduce(
      files.begin(), files.end(), 0.0, std::plus(),
      [](const SourceFile& file) { return static_cast<double>(file.size); });
}

/// For files that have changed since discovery. Null if their columns no longer fit together, which
/// is for the next discovery to say.
Json memory_of(const StreamInput& input, const Json& config) {
  try {
    Warnings unsaid;
    return SurveyNote::from_schema(survey(input, config, {}, unsaid)).value_or(SurveyNote()).memory;
  } catch (const Error&) {
    return {};
  }
}

void read_stream(const Json& config, const ConfiguredStream& stream, StreamInput& input,
                 Emitter& out) {
  Warnings warnings(out, stream.id());
  ReadHistory& history = input.history;
  require_finished(stream, input, warnings);

  const std::optional<SurveyNote> note = SurveyNote::from_schema(stream.stream.json_schema);
  const bool surveyed = note && note->fingerprint == fingerprint(config, input.all.files);
  if (!surveyed && !stream.incremental()) require_content(input.all);
  if (stream.incremental()) history.remember(surveyed ? note->memory : memory_of(input, config));

  const StreamFiles fresh = input.files(false);
  if (surveyed && note->bytes > 0) {
    const double share = total_size(fresh.files) / static_cast<double>(note->bytes);
    out.send(EstimateTrace{stream.id(), std::llround(static_cast<double>(note->rows) * share)}
                 .to_message());
  }
  RecordEmitter records(stream, input.all.settings, out, warnings);
  records.prepare(fresh, surveyed, history.decimal_marks());
  read_new_files(stream, input, out, warnings, [&](const SourceFile& file) {
    if (file.size == 0 && FileName(file.path).format() != Format::jsonl) {
      warnings.add(WarningCode::file_empty,
                   "{} is empty, and gives no rows. Check that its export did not fail", file.path);
    }
    fresh.read(file, std::bind_front(&RecordEmitter::emit, &records));
  });
}

Stream describe(const StreamInput& input, const Json& config, const StoredFields& stored,
                bool is_only_one, Emitter& out) {
  Stream stream = stream_of(input, stored);
  try {
    Warnings warnings(out, stream.id);
    stream.json_schema = survey(input, config, stored, warnings);
  } catch (const Error& error) {
    // A sheet of notes must not keep the others from being chosen.
    if (is_only_one || error.kind() == ErrorKind::transient || error.kind() == ErrorKind::system)
      throw;
    stream.hints.problem = fmt::format("{}. Or leave this stream out", error.what());
  }
  return stream;
}

}  // namespace

Json FileSource::spec() const {
  Json spec = Settings::spec();
  Capabilities{.rediscover = true, .standard_input = true}.add_to(spec);
  return spec;
}

void FileSource::check(const Json& config, Emitter& /*out*/) {
  const Settings settings = Settings::from_json(config);
  const FileSet set = FileSet::list(settings);
  PartFinder finder(set, settings);
  const auto inputs =
      find_streams(set, finder, settings, [](const std::string&) { return Json(); });
  // Of several streams, some may not be wanted. Discovery says which have a problem.
  if (inputs.size() != 1) return;
  inputs[0].all.read_all(
      [&](TextReader& text, const SourceFile& /*file*/, const FilePart& /*part*/) {
        if (!holds_json(text, settings)) enter_table(text, settings);
      });
}

Catalog FileSource::discover(const Json& config, Emitter& out) {
  return rediscover(config, {}, out);
}

Catalog FileSource::rediscover(const Json& config, const Inspection& destination, Emitter& out) {
  return discover_files(FileSet::list(Settings::from_json(config)), config, destination, out);
}

void FileSource::read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
                      Emitter& out) {
  read_files(FileSet::list(Settings::from_json(config)), config, catalog, state, out);
}

Catalog discover_files(const FileSet& set, const Json& config, const Inspection& destination,
                       Emitter& out) {
  const Settings settings = Settings::from_json(config);
  PartFinder finder(set, settings);
  const std::vector<StreamInput> inputs =
      find_streams(set, finder, settings,
                   [&](const std::string& stream) { return destination.state.of({stream}); });
  if (inputs.empty())
    throw Error(ErrorKind::configuration, "every sheet at {} is empty", settings.path);

  Catalog catalog;
  const bool is_only_one = inputs.size() == 1;
  for (const StreamInput& input : inputs) {
    if (input.all.files.empty()) throw unfinished_error(input.unfinished[0]);
    const StoredFields stored = stored_fields(destination, input.all.stream, is_only_one);
    catalog.streams.push_back(describe(input, config, stored, is_only_one, out));
  }
  for (const auto& [stream, sheet] : finder.empty_sheets()) {
    const bool stored =
        std::ranges::count(destination.streams, StreamId{stream}, &Inspection::Stream::id) > 0;
    if (!stored || std::ranges::count(catalog.streams, StreamId{stream}, &Stream::id) > 0) continue;
    out.warn({WarningCode::file_empty, StreamId{stream},
              fmt::format("the sheet '{}' is now empty, and its table keeps its old rows. To "
                          "remove them, run {}",
                          sheet, command_for("reset", {stream}))});
  }
  std::set<std::string> passed_over(set.passed_over.begin(), set.passed_over.end());
  passed_over.insert(finder.passed_over().begin(), finder.passed_over().end());
  if (const std::size_t count = passed_over.size(); count > 0) {
    out.warn({WarningCode::file_skipped,
              is_only_one ? std::optional(catalog.streams[0].id) : std::nullopt,
              fmt::format(
                  "{}{} in {} will not be read, for want of a CSV or JSON extension. A glob reads "
                  "whatever files it matches",
                  *passed_over.begin(), count > 1 ? fmt::format(" and {} more", count - 1) : "",
                  settings.path)});
  }
  return catalog;
}

void read_files(const FileSet& set, const Json& config, const ConfiguredCatalog& catalog,
                const SavedState& state, Emitter& out) {
  const Settings settings = Settings::from_json(config);
  PartFinder finder(set, settings);
  // Another orchestrator may give the one stream of a folder any name.
  const auto configured = [&](const std::string& name) {
    const bool any_name = catalog.streams.size() == 1 && settings.stream_per_file != true &&
                          finder.stream_of(set.files[0]) == name;
    return any_name ? catalog.streams.data() : catalog.find({name});
  };
  std::vector<StreamInput> inputs =
      find_streams(set, finder, settings, [&](const std::string& name) {
        const ConfiguredStream* const stream = configured(name);
        return stream != nullptr && stream->incremental() ? state.of(stream->id()) : Json();
      });
  for (const ConfiguredStream& stream : catalog.streams) {
    out.read_stream(stream.id(), catalog.options, [&] {
      const auto input = std::ranges::find(
          inputs, &stream, [&](const StreamInput& one) { return configured(one.all.stream); });
      if (input == inputs.end()) {
        throw Error(ErrorKind::configuration, "no file at {} holds it any longer", settings.path);
      }
      read_stream(config, stream, *input, out);
    });
  }
}

}  // namespace culvert::file
