#include "connectors/file/destination/file_destination.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <deque>

#include "connectors/file/destination/staged_file.hpp"
#include "connectors/file/destination/standard_output.hpp"
#include "connectors/file/destination/stream_writer.hpp"
#include "connectors/sdk/pending_echoes.hpp"

namespace culvert::file {
namespace {

/// One stream on its way into its file.
class Output {
 public:
  Output(const std::string& path, const Target& target, const ConfiguredStream& stream)
      : target_(target),
        stream_(stream),
        file_(path, target.gzip),
        appends_(stream.load_mode() == LoadMode::append),
        result_{.id = stream.id(), .tables = {path}} {}

  void write(const RecordView& record) {
    writer().write(record);
    ++result_.inserted;
  }

  void finish(Emitter& out) {
    if (!has_news()) return;
    writer().finish();
    for (const Warning& warning : writer().warnings(stream_.id())) out.warn(warning);
    file_.finish();
  }

  void require_no_rival() const {
    if (appends_ && has_news()) file_.require_unchanged();
  }

  void publish(Emitter& out) {
    if (has_news()) {
      file_.publish();
      result_.changed_values = writer_->changed_values();
    }
    out.send(result_.to_message());
  }

 private:
  bool has_news() const { return result_.inserted > 0 || !appends_ || !file_.replaces_a_file(); }

  /// Made late, because it starts by copying a file that is appended to.
  StreamWriter& writer() {
    if (writer_) return *writer_;
    const bool keep = appends_ && file_.replaces_a_file();
    writer_ = is_json(target_.format)
                  ? make_json_writer(file_, target_, keep)
                  : make_csv_writer(file_, target_, keep, stream_.stream.json_schema);
    return *writer_;
  }

  const Target& target_;
  const ConfiguredStream& stream_;
  StagedFile file_;
  bool appends_;
  StreamResult result_;
  std::unique_ptr<StreamWriter> writer_;
};

/// Every stream holds a descriptor, and the usual soft limit is 1,024.
void allow_many_open_files() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_NOFILE, &limit) != 0) return;
  limit.rlim_cur = limit.rlim_max;
  ::setrlimit(RLIMIT_NOFILE, &limit);
}

}  // namespace

Json FileDestination::spec() const {
  Json spec = Target::spec();
  Capabilities{.inspect = true}.add_to(spec);
  return spec;
}

Inspection FileDestination::inspect(const Json& config, const ConfiguredCatalog& catalog) {
  if (is_standard_output(config)) return inspect_standard_output(catalog);
  const Target target = Target::from_json(config);
  target.require_writable();
  Inspection inspection;
  for (const std::string& path : target.paths(catalog)) {
    inspection.streams.push_back(
        {.id = catalog.streams[inspection.streams.size()].id(),
         .tables = Json::array(
             {Json::object({{"name", path}, {"exists", ::access(path.c_str(), F_OK) == 0}})})});
  }
  return inspection;
}

void FileDestination::check(const Json& config, Emitter& /*out*/) {
  if (!is_standard_output(config)) Target::from_json(config).require_writable();
}

void FileDestination::write(const Json& config, const ConfiguredCatalog& catalog,
                            MessageReader& input, Emitter& out) {
  if (is_standard_output(config)) return send_back(catalog, input, out);
  const Target target = Target::from_json(config);
  const std::vector<std::string> paths = target.paths(catalog);
  target.require_writable();
  allow_many_open_files();
  std::deque<Output> outputs;
  for (const ConfiguredStream& stream : catalog.streams) {
    outputs.emplace_back(paths[outputs.size()], target, stream);
  }

  out.send(ready_message());

  PendingEchoes echoes(outputs.size());
  using Event = MessageReader::Event;
  for (Event event = input.next(); event != Event::end; event = input.next()) {
    if (event == Event::record) {
      outputs[input.stream_index()].write(input.record());
      echoes.count_record(input.stream_index());
    } else if (event == Event::state) {
      const auto stream = Checkpoint::from_json(input.message()["state"]).stream();
      echoes.add(input.message(), stream ? input.index_of(*stream) : std::nullopt, !stream);
    }
  }
  input.require_completion();

  // Whatever can fail for want of space, or through another run, fails before any file changes.
  std::vector<Output*> completed;
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (input.completed(i)) completed.push_back(&outputs[i]);
  }
  for (Output* output : completed) output->finish(out);
  out.require_no_warning();
  const FileDescriptor lock = paths.empty() ? FileDescriptor() : lock_folder_of(paths[0]);
  for (const Output* output : completed) output->require_no_rival();
  for (Output* output : completed) output->publish(out);
  for (std::size_t i = 0; i < outputs.size(); ++i) {
    if (input.completed(i)) echoes.release(i, out);
  }
  if (completed.size() == outputs.size()) echoes.release(std::nullopt, out);
}

}  // namespace culvert::file
