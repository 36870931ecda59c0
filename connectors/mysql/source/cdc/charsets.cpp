#include "connectors/mysql/source/cdc/charsets.hpp"

#include <fmt/format.h>

namespace culvert::mysql_source::cdc {

Charset::Charset(mysql::Connection& connection, std::string name)
    : connection_(connection), name_(std::move(name)) {
  std::vector<std::string> bytes;
  for (int byte = 0; byte < 256; ++byte) bytes.emplace_back(1, static_cast<char>(byte));
  by_byte_ = ask(bytes);
}

std::vector<std::string> Charset::ask(const std::vector<std::string>& texts) {
  std::vector<std::string> answers;
  for (const std::string& text : texts) {
    std::string hex;
    append_hex(hex, text);
    // The server pads, replaces or refuses bytes that are no whole character.
    answers.push_back(fmt::format(
        "IF(CAST({0} AS BINARY) = X'{1}' AND CHAR_LENGTH({0}) = 1, CONVERT({0} USING utf8mb4), '')",
        fmt::format("CONVERT(X'{}' USING {})", hex, mysql::quote_name(name_)), hex));
  }
  const SqlRow row = connection_.query("SELECT " + join(answers, ", ")).at(0);
  for (std::size_t i = 0; i < row.size(); ++i) answers[i] = row[i].value_or("");
  return answers;
}

void Charset::append_utf8(std::string& out, std::string_view text) {
  while (!text.empty()) {
    const std::string& single = by_byte_[static_cast<unsigned char>(text[0])];
    out += single;
    text.remove_prefix(single.empty() ? append_long_character(out, text) : 1);
  }
}

std::size_t Charset::append_long_character(std::string& out, std::string_view text) {
  constexpr std::size_t max_bytes = 4;
  for (std::size_t size = 2; size <= std::min(max_bytes, text.size()); ++size) {
    const auto [known, is_new] = longer_.try_emplace(std::string(text.substr(0, size)));
    if (is_new) known->second = ask({known->first})[0];
    if (known->second.empty()) continue;
    out += known->second;
    return size;
  }
  // As in a query.
  out += '?';
  return 1;
}

Charset* Charsets::find(const std::string& name) {
  if (name.empty() || name == "binary" || name.starts_with("utf8")) return nullptr;
  return &charsets_.try_emplace(name, connection_, name).first->second;
}

Charset* Charsets::of_collation(std::uint64_t id) {
  if (const auto known = collations_.find(id); known != collations_.end()) return known->second;
  const std::vector<std::string> names = first_column(connection_.query(fmt::format(
      "SELECT character_set_name FROM information_schema.collations WHERE id = {}", id)));
  return collations_[id] = names.empty() ? nullptr : find(names[0]);
}

}  // namespace culvert::mysql_source::cdc
