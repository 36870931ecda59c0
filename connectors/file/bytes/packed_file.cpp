#include "connectors/file/bytes/packed_file.hpp"

#include <archive.h>
#include <archive_entry.h>
#include <unistd.h>

#include <algorithm>
#include <clocale>

#include <zlib.h>

#include "protocol/error.hpp"
#include "support/files.hpp"

namespace culvert::file {
namespace {

constexpr unsigned block_bytes = 64U << 10;

/// Real data seldom shrinks to a hundredth. An archive that is made to fill a disk shrinks to a
/// thousandth or less.
constexpr std::int64_t max_expansion = 500;
constexpr std::int64_t harmless_bytes = std::int64_t{64} << 20;
/// Each member is found by going through those before it.
constexpr std::size_t max_members = 2000;

void require_usual_expansion(const std::string& path, std::int64_t packed, std::int64_t unpacked) {
  if (unpacked <= harmless_bytes || unpacked / max_expansion <= packed) return;
  throw Error(ErrorKind::data,
              "{} expands to more than {} times its size, which is the limit. If you trust it, "
              "unpack it first",
              path, max_expansion);
}

/// libarchive reads gzip too, but does not check its CRC.
class GzipSource : public ByteSource {
 public:
  explicit GzipSource(const RawFile& file)
      : path_(file.path), file_(gzdopen(file.open().release(), "rb"), gzclose) {
    if (!file_) throw std::bad_alloc();
    gzbuffer(file_.get(), block_bytes);
  }

  bool is_gzip() { return gzdirect(file_.get()) == 0; }

  std::size_t read(std::span<char> buffer) override {
    const int count = gzread(file_.get(), buffer.data(), static_cast<unsigned>(buffer.size()));
    int status = Z_OK;
    gzerror(file_.get(), &status);
    if (status == Z_ERRNO) throw errno_error("cannot read " + path_);
    if (status != Z_OK) {
      throw Error(ErrorKind::data, "{}: the gzip data is {}. Fetch or compress the file again",
                  path_, status == Z_BUF_ERROR ? "cut short" : "damaged");
    }
    require_usual_expansion(path_, gzoffset(file_.get()), gztell(file_.get()));
    return static_cast<std::size_t>(count);
  }

 private:
  std::string path_;
  std::unique_ptr<gzFile_s, int (*)(gzFile)> file_;
};

/// To libarchive, any file but a ZIP archive is an archive of one member.
class ArchiveSource : public ByteSource {
 public:
  explicit ArchiveSource(const RawFile& file)
      : path_(file.path), file_(file.open()), archive_(archive_read_new(), archive_read_free) {
    archive_read_support_filter_bzip2(archive_.get());
    archive_read_support_filter_xz(archive_.get());
    archive_read_support_filter_zstd(archive_.get());
    archive_read_support_format_zip_seekable(archive_.get());
    archive_read_support_format_raw(archive_.get());
    archive_read_support_format_empty(archive_.get());
    if (archive_read_open_fd(archive_.get(), file_.get(), block_bytes) != ARCHIVE_OK) fail();
  }

  /// Moves to the next member that is a file, if there is one.
  bool next_member() {
    // libarchive gives names in the thread's locale, and none if that cannot spell them.
    static auto* const utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
    do {
      auto* const before = uselocale(utf8);
      const int status = archive_read_next_header(archive_.get(), &entry_);
      const char* const name = status == ARCHIVE_OK ? archive_entry_pathname(entry_) : nullptr;
      uselocale(before);
      if (status == ARCHIVE_EOF) return false;
      if (name == nullptr) fail();
      name_ = name;
    } while (archive_entry_filetype(entry_) != AE_IFREG);
    if (archive_entry_is_encrypted(entry_) == 0) return true;
    throw Error(ErrorKind::data, "{} is encrypted. Unpack it with its password first", path_);
  }

  const std::string& name() const { return name_; }
  std::int64_t declared_size() const { return archive_entry_size(entry_); }
  bool is_zip() const { return archive_format(archive_.get()) == ARCHIVE_FORMAT_ZIP; }
  bool is_compressed() const { return archive_filter_count(archive_.get()) > 1; }

  std::size_t read(std::span<char> buffer) override {
    if (entry_ == nullptr || name_.empty()) return 0;
    const la_ssize_t count = archive_read_data(archive_.get(), buffer.data(), buffer.size());
    if (count < 0) fail();
    require_usual_expansion(path_, archive_filter_bytes(archive_.get(), -1), unpacked_ += count);
    return static_cast<std::size_t>(count);
  }

 private:
  [[noreturn]] void fail() const {
    const char* const reason = archive_error_string(archive_.get());
    throw Error(ErrorKind::data, "{} is damaged or cut short ({}). Fetch or pack it again", path_,
                reason != nullptr ? reason : "it cannot be unpacked");
  }

  std::string path_;
  FileDescriptor file_;
  std::unique_ptr<archive, int (*)(archive*)> archive_;
  archive_entry* entry_ = nullptr;
  std::string name_;
  std::int64_t unpacked_ = 0;
};

std::vector<std::string> list_members(ArchiveSource& archive, const RawFile& file) {
  const std::string& path = file.path;
  const std::int64_t packed = ::lseek(file.open().get(), 0, SEEK_END);
  std::vector<std::string> names;
  std::int64_t unpacked = 0;
  do {
    // Each is checked by itself first, so that the sum cannot overflow.
    require_usual_expansion(path, packed, archive.declared_size());
    require_usual_expansion(path, packed, unpacked += archive.declared_size());
    names.push_back(archive.name());
    if (names.size() > max_members) {
      throw Error(ErrorKind::data, "{} holds more than the limit of {} files. Unpack it first",
                  path, max_members);
    }
  } while (archive.next_member());
  std::ranges::sort(names);
  if (const auto twin = std::ranges::adjacent_find(names); twin != names.end()) {
    throw Error(ErrorKind::data, "{} holds two files named {}. Pack it again", path, *twin);
  }
  return names;
}

}  // namespace

PackedFile::PackedFile(RawFile file) : file_(std::move(file)) {
  if (GzipSource(file_).is_gzip()) {
    packing_ = Packing::gzip;
    return;
  }
  ArchiveSource archive(file_);
  const bool has_member = archive.next_member();
  if (archive.is_zip()) {
    packing_ = Packing::zip;
    if (has_member) members_ = list_members(archive, file_);
  } else if (archive.is_compressed()) {
    packing_ = Packing::compressed;
  }
}

Content PackedFile::content() const {
  if (packing_ == Packing::none) return plain_content(file_);
  return {path(),
          [file = file_, gzip = packing_ == Packing::gzip]() -> std::unique_ptr<ByteSource> {
            if (gzip) return std::make_unique<GzipSource>(file);
            auto archive = std::make_unique<ArchiveSource>(file);
            archive->next_member();
            return archive;
          }};
}

Content PackedFile::member(const std::string& name) const {
  return {path() + "/" + name, [file = file_, name] {
            auto archive = std::make_unique<ArchiveSource>(file);
            while (archive->next_member()) {
              if (archive->name() == name) return archive;
            }
            throw Error(ErrorKind::data, "{} is damaged: it lacks {}. Fetch or save it again",
                        file.path, name);
          }};
}

}  // namespace culvert::file
