#include "connectors/file/source/file_source.hpp"

#include <algorithm>
#include <numeric>

#include "connectors/file/source/read_history.hpp"
#include "connectors/file/source/record_emitter.hpp"
#include "connectors/file/source/survey.hpp"

namespace culvert::file {
namespace {

/// A checkpoint lists every file, so one is sent only after this many bytes of data for each entry.
constexpr std::uint64_t checkpoint_bytes_per_file = 1000;

/// Takes out of a folder's files those that are still being written.
std::vector<SourceFile> take_unfinished(FileSet& set) {
  if (set.single) return {};
  const auto tail =
      std::ranges::stable_partition(set.files, std::not_fn(&SourceFile::is_being_written));
  std::vector<SourceFile> unfinished(tail.begin(), tail.end());
  set.files.erase(tail.begin(), tail.end());
  return unfinished;
}

Error unfinished_error(const SourceFile& file) {
  return {ErrorKind::transient, "{} is still being written. Run again once it is complete",
          file.path};
}

double total_size(const std::vector<SourceFile>& files) {
  return std::transform_reduce(
      files.begin(), files.end(), 0.0, std::plus(),
      [](const SourceFile& file) { return static_cast<double>(file.size); });
}

void read_stream(const Json& config, const ConfiguredStream& stream, const Json& state,
                 Emitter& out) {
  const Settings settings = Settings::from_json(config);
  Warnings warnings(out, stream.id());
  FileSet set = FileSet::list(settings);
  ReadHistory history(stream.incremental() ? state : Json(), set.files);
  for (const SourceFile& file : take_unfinished(set)) {
    if (!stream.incremental()) throw unfinished_error(file);
    warnings.add(WarningCode::file_skipped,
                 "{} is still being written, and is left for the next run", file.path);
  }

  const std::optional<SurveyNote> note = SurveyNote::from_schema(stream.stream.json_schema);
  const bool surveyed = note && note->fingerprint == fingerprint(config, set.files);
  const double surveyed_size = total_size(set.files);
  if (!surveyed && !stream.incremental()) require_content(set.files, settings);
  std::erase_if(set.files, [&](const SourceFile& file) { return history.has_read(file); });
  if (surveyed && surveyed_size > 0) {
    const double rows = static_cast<double>(note->rows) * (total_size(set.files) / surveyed_size);
    out.send(EstimateTrace{stream.id(), static_cast<std::int64_t>(rows)}.to_message());
  }

  RecordEmitter records(stream, settings, out, warnings);
  records.prepare(set.files, surveyed, history.decimal_marks());
  std::uint64_t bytes_since_checkpoint = 0;
  for (const SourceFile& file : set.files) {
    if (history.has_read_another_version(file) && stream.load_mode() == LoadMode::append) {
      warnings.add(WarningCode::rows_may_repeat,
                   "{} has changed, so all its rows are appended again. With a `key` and another "
                   "write mode they would replace the old ones",
                   file.path);
    }
    if (file.size == 0 && FileName(file.path).format() != Format::jsonl) {
      warnings.add(WarningCode::file_empty,
                   "{} is empty, and gives no rows. Check that its export did not fail", file.path);
    }
    records.emit(file);
    if (!stream.incremental()) continue;
    history.add(file);
    bytes_since_checkpoint += file.size;
    if (&file != &set.files.back() &&
        bytes_since_checkpoint >= history.size() * checkpoint_bytes_per_file) {
      out.checkpoint(stream.id(), history.to_json());
      bytes_since_checkpoint = 0;
    }
  }
  if (stream.incremental()) out.checkpoint(stream.id(), history.to_json());
}

}  // namespace

Json FileSource::spec() const { return Settings::spec(); }

void FileSource::check(const Json& config, Emitter& /*out*/) {
  const Settings settings = Settings::from_json(config);
  FileSet set = FileSet::list(settings);
  take_unfinished(set);
  for (const SourceFile& file : set.files) {
    TextReader text(file.path, settings.encoding);
    if (!holds_json(text, settings)) enter_table(text, settings);
  }
}

Catalog FileSource::discover(const Json& config, Emitter& out) {
  const Settings settings = Settings::from_json(config);
  FileSet set = FileSet::list(settings);
  Warnings warnings(out, {set.stream});
  const std::vector<SourceFile> unfinished = take_unfinished(set);
  if (set.files.empty()) throw unfinished_error(unfinished[0]);
  if (const std::size_t count = set.passed_over.size(); count > 0) {
    warnings.add(WarningCode::file_skipped,
                 "{}{} in {} will not be read, for want of a CSV or JSON extension. A glob reads "
                 "whatever it matches",
                 set.passed_over[0], count > 1 ? fmt::format(" and {} more", count - 1) : "",
                 settings.path);
  }
  return {{{.id = {set.stream},
            .json_schema = survey(set.files, config, settings, warnings),
            .supports_incremental = true,
            .source_defined_cursor = true,
            .default_cursor = {std::string(modified_field)}}}};
}

void FileSource::read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
                      Emitter& out) {
  if (catalog.streams.size() > 1) {
    throw Error(ErrorKind::configuration,
                "the file source has one stream, but the catalog lists {}", catalog.streams.size());
  }
  for (const ConfiguredStream& stream : catalog.streams) {
    out.read_stream(stream.id(), catalog.options,
                    [&] { read_stream(config, stream, state.of(stream.id()), out); });
  }
}

}  // namespace culvert::file
