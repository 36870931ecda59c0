#include "connectors/lake/manifest_log.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

#include "protocol/decimal.hpp"
#include "support/digest.hpp"

namespace culvert::lake {
namespace {

constexpr int max_attempts = 30;
constexpr std::size_t number_digits = 12;
/// A writer can learn the fate of its change until this many others have followed it.
constexpr std::size_t remembered_changes = 100;

/// Of an entry such as "000000000007-3fa1c09e.json".
std::optional<std::int64_t> number_of(const std::string& entry) {
  if (!entry.ends_with(".json") && !entry.ends_with(".claim")) return std::nullopt;
  return entry.find('-') == number_digits ? parse_integer(entry.substr(0, number_digits))
                                          : std::nullopt;
}

/// For a time that differs between rivals, so that one of them gets through.
void back_off(int attempt) {
  const std::uint64_t limit_millis = std::min(10 << std::min(attempt, 10), 3000);
  std::this_thread::sleep_for(
      std::chrono::milliseconds(stable_hash(random_bytes(8)) % limit_millis));
}

Error busy_error() {
  return {ErrorKind::transient, "too many other runs are committing to the lake. Run again"};
}

}  // namespace

ManifestLog::ManifestLog(const Store& store, const std::string& root)
    : store_(store), folder_(root + std::string(own_folder) + "manifest/") {}

std::vector<std::string> ManifestLog::entries() const {
  std::vector<std::string> listed = store_.names(folder_);
  std::erase_if(listed, [](const std::string& entry) { return !number_of(entry); });
  return listed;
}

std::optional<Manifest> ManifestLog::load(const std::vector<std::string>& listed) const {
  for (auto entry = listed.rbegin(); entry != listed.rend(); ++entry) {
    if (!entry->ends_with(".json")) continue;
    const std::optional<std::string> text = store_.read(folder_ + *entry);
    try {
      return text ? std::optional(Manifest::parse(*text)) : std::nullopt;
    } catch (const Error& error) {
      throw error.within("the lake's manifest " + folder_ + *entry);
    }
  }
  return Manifest();
}

Manifest ManifestLog::read() const {
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    if (std::optional<Manifest> manifest = load(entries())) return std::move(*manifest);
  }
  throw busy_error();
}

Manifest ManifestLog::update(const std::function<void(Manifest&)>& change) const {
  const std::string id = random_hex(8);
  bool may_be_stored = false;
  try {
    for (int attempt = 0; attempt < max_attempts; back_off(++attempt)) {
      std::vector<std::string> listed = entries();
      const std::string ticket =
          fmt::format("{:0{}}-{}", listed.empty() ? 1 : *number_of(listed.back()) + 1,
                      number_digits, random_hex(8));
      const auto is_highest = [&] {
        listed = entries();
        return !listed.empty() && listed.back().starts_with(ticket);
      };
      store_.write(folder_ + ticket + ".claim", "\n");
      std::optional<Manifest> manifest = is_highest() ? load(listed) : std::nullopt;
      if (!manifest) continue;
      if (std::ranges::count(manifest->changes, id) == 0) {
        change(*manifest);
        manifest->changes.insert(manifest->changes.begin(), id);
        manifest->changes.resize(std::min(manifest->changes.size(), remembered_changes));
      }
      may_be_stored = true;
      store_.write(folder_ + ticket + ".json", manifest->dump());
      if (!is_highest()) continue;
      remove_all_but(ticket + ".json", listed);
      return std::move(*manifest);
    }
    throw busy_error();
  } catch (const Error& error) {
    if (!may_be_stored) throw;
    throw Error(ErrorKind::commit_unknown,
                "the commit may or may not have happened ({}). Running again is safe",
                error.what());
  }
}

void ManifestLog::remove_all_but(const std::string& name,
                                 const std::vector<std::string>& listed) const {
  for (const std::string& entry : listed) {
    if (entry != name) store_.remove(folder_ + entry);
  }
}

}  // namespace culvert::lake
