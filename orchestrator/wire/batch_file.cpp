#include "orchestrator/wire/batch_file.hpp"

#include <zlib.h>

#include "protocol/error.hpp"

namespace culvert::orchestrator {

BatchFile::BatchFile(std::string path)
    : path_(std::move(path)), file_(::gzopen(path_.c_str(), "rbe"), ::gzclose) {
  if (!file_) throw errno_error("cannot open the BATCH file " + path_);
}

std::optional<std::string_view> BatchFile::next_line() {
  ++line_number_;
  while (true) {
    if (const auto line = lines_.next_line()) return line;
    const std::span<char> space = lines_.space();
    const std::size_t count = ::gzfread(space.data(), 1, space.size(), file_.get());
    int code = Z_OK;
    const char* const reason = ::gzerror(file_.get(), &code);
    if (code != Z_OK) throw Error(ErrorKind::data, "cannot read the BATCH file {}", reason);
    lines_.filled(count);
    if (count > 0) continue;
    if (lines_.unfinished().empty()) return std::nullopt;
    return lines_.take_unfinished();
  }
}

std::string BatchFile::position() const { return fmt::format("{}:{}", path_, line_number_); }

}  // namespace culvert::orchestrator
