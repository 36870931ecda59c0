#include "orchestrator/store/quoted_rows.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>
#include <limits>

#include "orchestrator/store/store.hpp"
#include "protocol/text.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

constexpr const char* blank = "(removed by `culvert erase`)";

/// As a whole word, so that "21" does not hold "1".
bool holds(const std::string& text, const std::string& word) {
  const auto is_wordy = [&](std::size_t at) {
    return at < text.size() && std::isalnum(static_cast<unsigned char>(text[at])) != 0;
  };
  const auto is_boundary = [&](std::size_t at) { return !is_wordy(at - 1) || !is_wordy(at); };
  for (std::size_t at = text.find(word); at != std::string::npos; at = text.find(word, at + 1)) {
    if (is_boundary(at) && is_boundary(at + word.size())) return true;
  }
  return false;
}

bool holds_any(const std::string& text, const std::vector<std::string>& words) {
  return std::ranges::any_of(words, [&](const std::string& word) { return holds(text, word); });
}

void erase_messages(Store& store, const std::string& connection,
                    const std::vector<std::string>& words) {
  for (PastRun& run : store.runs(connection, std::numeric_limits<std::int64_t>::max())) {
    if (run.command == "erase") continue;
    bool changed = false;
    const auto erase = [&](Json& object, const char* key) {
      if (!holds_any(object[key].text(), words) || object[key] == blank) return;
      object.set(key, blank);
      changed = true;
    };
    erase(run.report, "error");
    for (auto& [list, items] : run.report.members()) {
      for (Json& item : items.items()) erase(item, list == "warnings" ? "message" : "error");
    }
    if (changed) store.end_run(run.id, run.report);
  }
}

void erase_skipped_rows(const std::string& path, const std::vector<std::string>& labels,
                        const std::vector<std::string>& values) {
  const std::string before = read_file(path);
  std::vector<std::string> lines = split(before, '\n');
  for (std::string& line : lines) {
    Json row = Json::try_parse(line).value_or(Json());
    if (std::ranges::count(labels, row["stream"].text()) == 0) continue;
    if (!values.empty() && !holds_any(row["text"].text() + ' ' + row["reason"].text(), values))
      continue;
    line = row.set("text", {}).set("reason", blank).dump();
  }
  if (const std::string after = join(lines, "\n"); after != before) replace_file(path, after);
}

}  // namespace

void erase_quoted_rows(Home& home, const std::string& connection,
                       const std::vector<StreamId>& streams,
                       const std::vector<std::string>& values) {
  std::vector<std::string> labels;
  std::vector<std::string> words = values;
  for (const StreamId& stream : streams)
    words.push_back("'" + labels.emplace_back(stream.label()) + "'");
  if (Store* const store = home.existing_store()) erase_messages(*store, connection, words);

  std::error_code absent;
  for (const auto& file : std::filesystem::directory_iterator(home.path() + "/skipped", absent))
    erase_skipped_rows(file.path(), labels, values);
}

}  // namespace culvert::orchestrator
