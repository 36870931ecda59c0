#include "orchestrator/scaffold/template.hpp"

#include <fcntl.h>

#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {

std::string fill_template(std::string_view text, const Terms& terms) {
  std::string filled;
  bool is_term = false;
  for (const std::string& piece : split(text, '@')) {
    filled += is_term ? terms.at(piece) : piece;
    is_term = !is_term;
  }
  return filled;
}

void write_files(const std::map<std::string, std::string>& files,
                 const std::filesystem::path& folder) {
  for (const auto& [name, text] : files) {
    const std::filesystem::path path = folder / name;
    std::error_code reported_by_open;
    std::filesystem::create_directories(path.parent_path(), reported_by_open);
    const mode_t mode = text.starts_with("#!") ? 0777 : 0666;
    write_all(FileDescriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC, mode).get(), text,
              path.string());
  }
}

}  // namespace culvert::orchestrator
