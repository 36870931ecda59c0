#include "orchestrator/registry/cache.hpp"

#include <filesystem>

#include "protocol/error.hpp"
#include "protocol/temporal.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

constexpr const char* folder = "registry";
constexpr int receipt_version = 1;

}  // namespace

std::string Cache::receipt_path(const std::string& key) const {
  return fs::path(home_.path()) / folder / (sha256_hex(key).substr(0, 32) + ".json");
}

std::string Cache::file_path(const std::string& checksum) const {
  return fs::path(home_.path()) / folder / checksum;
}

std::optional<Cache::Entry> Cache::find(const std::string& key) const {
  const std::string path = receipt_path(key);
  if (!fs::exists(path)) return std::nullopt;
  const Json receipt = Json::try_parse(read_file(path)).value_or(Json());
  if (receipt["version"] != receipt_version) return std::nullopt;
  Entry entry{{}, receipt["origin"].text(), receipt["fetched_at"].integer().value_or(0)};
  for (const auto& [name, checksum] : receipt["files"].members()) {
    const std::string file = file_path(checksum.text());
    if (!fs::exists(file)) return std::nullopt;
    entry.files[name] = read_file(file);
    if (checksum == sha256_hex(entry.files[name])) continue;
    throw Error(ErrorKind::configuration,
                "the cached {} no longer has its checksum. To fetch it again, delete {}", name,
                file);
  }
  return entry;
}

void Cache::store(const std::string& key, const Files& files, const std::string& origin) {
  home_.folder(folder);
  const Json checksums = checksums_of(files);
  for (const auto& [name, content] : files)
    replace_file(file_path(checksums[name].text()), content);
  const Json receipt = Json::object({{"version", receipt_version},
                                     {"origin", sha256_hex(origin)},
                                     {"fetched_at", epoch_millis_now()},
                                     {"files", checksums}});
  const std::string path = receipt_path(key);
  const Json earlier =
      fs::exists(path) ? Json::try_parse(read_file(path)).value_or(Json()) : Json();
  replace_file(path, receipt.dump());
  // Otherwise each day's index would stay.
  if (origin.empty()) return;
  for (const auto& [name, checksum] : earlier["files"].members()) {
    if (checksum != checksums[name]) fs::remove(file_path(checksum.text()));
  }
}

Json checksums_of(const Files& files) {
  Json checksums = Json::object();
  for (const auto& [name, content] : files) checksums.set(name, sha256_hex(content));
  return checksums;
}

}  // namespace culvert::orchestrator
