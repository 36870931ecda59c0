#include "connectors/file/source/file_set.hpp"

#include <fcntl.h>
#include <fnmatch.h>
#include <linux/magic.h>
#include <sys/stat.h>
#include <sys/statfs.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <filesystem>
#include <span>

#include "connectors/file/text/json_reader.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::file {
namespace {

namespace fs = std::filesystem;

SourceFile describe(std::string path, std::string name, const struct stat& status) {
  return {std::move(path), std::move(name), static_cast<std::uint64_t>(status.st_size),
          status.st_mtim.tv_sec * nanos_per_second + status.st_mtim.tv_nsec};
}

/// Adds the files below `folder` + `below` that match the steps of a glob.
void match(const std::string& folder, const std::string& below, std::span<const std::string> steps,
           std::vector<SourceFile>& found) {
  const bool any_depth = steps.front() == "**";
  if (any_depth) match(folder, below, steps.subspan(1), found);
  const std::string here = folder + below;
  std::error_code error;
  for (fs::directory_iterator entry(here.empty() ? "." : here, error), end; !error && entry != end;
       entry.increment(error)) {
    const std::string name = entry->path().filename();
    if (fnmatch(steps.front().c_str(), name.c_str(), FNM_PERIOD) != 0) continue;
    struct stat status {};
    if (::stat((here + name).c_str(), &status) != 0) {
      if (errno == ENOENT) continue;
      throw errno_error("cannot read " + here + name, ErrorKind::configuration);
    }
    if (steps.size() == 1) {
      if (!S_ISREG(status.st_mode) || is_scratch(name)) continue;
      found.push_back(describe(here + name, below + name, status));
    } else if (S_ISDIR(status.st_mode) && !(any_depth && entry->is_symlink())) {
      match(folder, below + name + "/", steps.subspan(any_depth ? 0 : 1), found);
    }
  }
  if (error) throw Error(ErrorKind::configuration, "cannot list {}: {}", here, error.message());
}

std::string folder_name(const std::string& folder) {
  const std::string name = fs::absolute(folder + ".").lexically_normal().parent_path().filename();
  return name.empty() ? "files" : name;
}

FileSet list_matches(const std::string& folder, const std::string& pattern) {
  std::vector<std::string> steps = split(pattern, '/');
  std::erase(steps, "");
  if (steps.back() == "**") steps.emplace_back("*");
  FileSet set{.stream = folder_name(folder)};
  match(folder, "", steps, set.files);
  std::ranges::sort(set.files, {}, &SourceFile::name);
  const auto repeats = std::ranges::unique(set.files, {}, &SourceFile::name);
  set.files.erase(repeats.begin(), repeats.end());
  return set;
}

FileSet list_path(const std::string& path, bool stream_per_file) {
  struct stat status {};
  if (::stat(path.c_str(), &status) != 0) {
    const std::size_t wildcard = path.find_first_of("*?[");
    if (wildcard == std::string::npos) {
      throw errno_error("cannot open " + path, ErrorKind::configuration);
    }
    const std::size_t folder_size = path.rfind('/', wildcard) + 1;
    return list_matches(path.substr(0, folder_size), path.substr(folder_size));
  }
  if (S_ISDIR(status.st_mode)) {
    FileSet set = list_matches(path.ends_with('/') ? path : path + "/", "*");
    set.keep_data_files(stream_per_file);
    return set;
  }
  if (!S_ISREG(status.st_mode)) {
    throw Error(ErrorKind::configuration,
                "{} is a pipe or a device, which cannot be read twice. Pipe it into `culvert copy "
                "-`, or save it to a file",
                path);
  }
  return {FileName(path).stem, true, {describe(path, fs::path(path).filename(), status)}};
}

}  // namespace

RawFile SourceFile::raw() const {
  return store ? RawFile{path, [file = *this] { return file.store->open(file); }}
               : RawFile::at(path);
}

std::string SourceFile::version() const { return fmt::format("{}:{}", modified_nanos, size); }

void SourceFile::require_unchanged() const {
  struct stat status {};
  if (store ? store->is_unchanged(*this)
            : ::stat(path.c_str(), &status) == 0 &&
                  describe(path, name, status).version() == version())
    return;
  throw Error(ErrorKind::transient,
              "{} changed while it was being read. Run again once it is complete", path);
}

bool SourceFile::is_being_written() const {
  if (store) return false;
  // A read lease is refused while there is a writer. One that comes before the descriptor is
  // closed raises a signal, so that must be one that is ignored.
  const FileDescriptor file = FileDescriptor::open(path, O_RDONLY);
  if (::fcntl(file.get(), F_SETSIG, SIGURG) != 0) return false;
  if (::fcntl(file.get(), F_SETLEASE, F_RDLCK) == 0 || errno != EAGAIN) return false;
  // Network file systems give the same refusal for reasons of their own.
  struct statfs system {};
  if (::fstatfs(file.get(), &system) != 0) return false;
  constexpr std::array<std::uint32_t, 3> remote{NFS_SUPER_MAGIC, CIFS_SUPER_MAGIC,
                                                SMB2_SUPER_MAGIC};
  return std::ranges::count(remote, static_cast<std::uint32_t>(system.f_type)) == 0;
}

FileSet FileSet::list(const Settings& settings) {
  FileSet set = list_path(settings.path, settings.stream_per_file == true);
  if (set.files.empty()) {
    throw Error(ErrorKind::configuration,
                "there are no files at {}. Check `path`; a glob with ** looks into subfolders, and "
                "lake:PATH reads a lake",
                settings.path);
  }
  if (!settings.stream.empty()) set.stream = settings.stream;
  return set;
}

/// Workbooks and ZIP archives beside the text files of one stream are more likely copies than data.
void FileSet::keep_data_files(bool stream_per_file) {
  const auto rank = [&](const SourceFile& file) {
    const FileName name(file.name);
    if (name.format()) return 2;
    return name.is_workbook() || name.packing == "zip" ? (stream_per_file ? 2 : 1) : 0;
  };
  int best = 0;
  for (const SourceFile& file : files) best = std::max(best, rank(file));
  for (const SourceFile& file : files) {
    if (rank(file) < best) passed_over.push_back(file.name);
  }
  std::erase_if(files, [&](const SourceFile& file) { return rank(file) < best; });
}

bool is_scratch(const std::string& name) {
  const std::string extension = FileName(name).extension;
  return name.starts_with("~$") || name.ends_with('~') || name == "_SUCCESS" ||
         extension == "tmp" || extension == "part" || extension == "partial" ||
         extension == "crdownload" || extension == "filepart";
}

bool holds_json(TextReader& text, const Settings& settings) {
  if (text.is_sheet()) return false;
  if (settings.format) return is_json(*settings.format);
  const std::optional<Format> named = FileName(text.label()).format();
  if (named && is_json(*named)) return true;
  if (text.window().empty()) text.extend();
  return starts_like_json(text.window());
}

}  // namespace culvert::file
