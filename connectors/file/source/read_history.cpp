#include "connectors/file/source/read_history.hpp"

#include <algorithm>

#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

/// Files that are gone are remembered, so that one which is moved away and back is not read twice;
/// but only the newest, so that a folder which is emptied into an archive has a bounded state.
constexpr std::size_t max_absent_files = 10'000;

/// The files beyond these are packed into one string, which takes a fraction of the memory in every
/// process that the state passes through.
constexpr std::size_t max_listed_files = 1000;

/// A name that survives JSON and packing, whatever its bytes.
std::string key_of(const SourceFile& file) {
  if (is_valid_utf8(file.name) && file.name.find('\n') == std::string::npos) return file.name;
  std::string key = "/";
  append_hex(key, file.name);
  return key;
}

}  // namespace

ReadHistory::ReadHistory(const Json& state, const std::vector<SourceFile>& present)
    : decimal_marks_(state["decimal_marks"]), memory_(state["survey"]) {
  if (!state["files"].is_object() && !state.members().empty()) {
    throw Error(ErrorKind::configuration,
                "the saved state is not the file source's. Clear it with `culvert state clear`");
  }
  std::map<std::string, std::string> absent;
  for (const auto& [name, version] : state["files"].members()) absent[name] = version.text();
  for (const std::string& line : split(state["more_files"].text(), '\n')) {
    const std::size_t space = line.rfind(' ');
    if (space != std::string::npos) absent[line.substr(0, space)] = line.substr(space + 1);
  }
  for (const SourceFile& file : present) versions_.insert(absent.extract(key_of(file)));

  std::vector<std::pair<std::int64_t, std::string>> by_age;
  for (const auto& [name, version] : absent) {
    by_age.emplace_back(parse_integer(split(version, ':')[0]).value_or(0), name);
  }
  std::ranges::sort(by_age, std::greater());
  by_age.resize(std::min(by_age.size(), max_absent_files));
  for (const auto& [modified, name] : by_age) versions_.insert(absent.extract(name));
}

bool ReadHistory::has_read(const SourceFile& file) const {
  const auto found = versions_.find(key_of(file));
  return found != versions_.end() && found->second == file.version();
}

bool ReadHistory::has_read_another_version(const SourceFile& file) const {
  return versions_.contains(key_of(file)) && !has_read(file);
}

void ReadHistory::add(const SourceFile& file) { versions_[key_of(file)] = file.version(); }

Json ReadHistory::to_json() const {
  Json state;
  Json& files = state.at("files") = Json::object();
  std::string packed;
  for (const auto& [name, version] : versions_) {
    if (files.members().size() < max_listed_files) {
      files.members().emplace_back(name, version);
    } else {
      packed += fmt::format("{} {}\n", name, version);
    }
  }
  if (!packed.empty()) state.set("more_files", std::move(packed));
  if (!decimal_marks_.is_null()) state.set("decimal_marks", decimal_marks_);
  if (!memory_.is_null()) state.set("survey", memory_);
  return state;
}

}  // namespace culvert::file
