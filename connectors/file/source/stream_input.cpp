#include "connectors/file/source/stream_input.hpp"

#include <algorithm>
#include <map>
#include <set>

namespace culvert::file {

StreamFiles StreamInput::files(bool already_read) const {
  StreamFiles chosen = all;
  std::erase_if(chosen.files,
                [&](const SourceFile& file) { return history.has_read(file) != already_read; });
  return chosen;
}

std::vector<StreamInput> find_streams(const FileSet& set, PartFinder& finder,
                                      const Settings& settings,
                                      const std::function<Json(const std::string&)>& state_of) {
  const auto is_unfinished = [&](const SourceFile& file) {
    return !set.single && file.is_being_written();
  };
  std::vector<std::string> names;
  std::map<std::string, std::vector<SourceFile>> files;
  std::set<std::string> shown;
  const auto add = [&](const std::string& stream, const SourceFile& file, bool hidden) {
    std::vector<SourceFile>& own = files[stream];
    if (own.empty()) names.push_back(stream);
    if (own.empty() || own.back().name != file.name) own.push_back(file);
    if (!hidden) shown.insert(stream);
  };
  std::vector<SourceFile> of_any_stream;
  for (const SourceFile& file : set.files) {
    if (const std::optional<std::string> stream = finder.stream_of(file)) {
      add(*stream, file, false);
    } else if (is_unfinished(file)) {
      of_any_stream.push_back(file);
    } else {
      read_steadily(file, [&] {
        for (const FilePart& part : finder.parts_of(file)) add(part.stream, file, part.hidden);
      });
    }
  }
  if (names.empty() && !of_any_stream.empty()) throw unfinished_error(of_any_stream[0]);

  std::vector<StreamInput> inputs;
  for (const std::string& name : names) {
    StreamInput input{{finder, settings, name},
                      {state_of(name), files[name]},
                      of_any_stream,
                      !shown.contains(name),
                      !set.single};
    for (SourceFile& file : files[name]) {
      const bool waits = !input.history.has_read(file) && is_unfinished(file);
      (waits ? input.unfinished : input.all.files).push_back(std::move(file));
    }
    inputs.push_back(std::move(input));
  }
  return inputs;
}

Error unfinished_error(const SourceFile& file) {
  return {ErrorKind::transient, "{} is still being written. Run again once it is complete",
          file.path};
}

}  // namespace culvert::file
