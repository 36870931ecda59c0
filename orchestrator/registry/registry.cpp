#include "orchestrator/registry/registry.hpp"

#include <algorithm>
#include <cctype>
#include <cstdlib>
#include <filesystem>

#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/events/log.hpp"
#include "orchestrator/registry/download.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {
namespace {

constexpr std::int64_t index_lifetime_millis = 86'400'000;

}  // namespace

Registry::Registry(const Address& address, Home& home, bool renews)
    : address_(address), cache_(home), renews_(renews) {
  const char* const mirror = std::getenv(address.variable);
  base_ = mirror != nullptr && *mirror != '\0' ? mirror : address.url;
  if (base_.starts_with("file://")) base_.erase(0, std::string_view("file://").size());
  if (!base_.ends_with('/')) base_ += '/';
}

Json Registry::parse(const std::string& text, const std::string& path, const Flaw& flaw) const {
  const std::optional<Json> json = Json::try_parse(text);
  const std::string problem = json ? flaw(*json) : "it is not JSON, or was cut short";
  if (problem.empty()) return *json;
  throw Error(ErrorKind::protocol, "{} is malformed: {}. Try again later, or name a mirror in {}",
              location_of(path), problem, address_.variable);
}

Json Registry::index(const std::string& path, const Flaw& flaw) {
  const std::string key = address_.title + path;
  std::optional<Cache::Entry> cached = cache_.find(key);
  if (cached && cached->origin != sha256_hex(base_)) cached.reset();
  const bool is_fresh =
      cached && epoch_millis_now() - cached->fetched_millis < index_lifetime_millis;
  if (is_fresh && !renews_ && is_url(base_)) return Json::parse(cached->files.at("index"));
  try {
    const std::optional<std::string> text = download(location_of(path));
    if (!text) {
      throw Error(ErrorKind::configuration, "there is no {}. {} must name a copy of {}",
                  location_of(path), address_.variable, address_.title);
    }
    Json json = parse(*text, path, flaw);
    if (!is_fresh || cached->files.at("index") != *text)
      cache_.store(key, {{"index", *text}}, base_);
    return json;
  } catch (const Error& error) {
    if (!cached || renews_ || !is_url(base_)) throw error.within(address_.title);
    log(LogLevel::info,
        fmt::format("using the index of {} from {}, because: {}", address_.title,
                    to_string(Temporal{from_epoch_millis(cached->fetched_millis).days}),
                    error.what()));
    return Json::parse(cached->files.at("index"));
  }
}

std::optional<Json> Registry::cached_index(const std::string& path) const {
  const std::optional<Cache::Entry> cached = cache_.find(address_.title + path);
  return cached ? Json::try_parse(cached->files.at("index")) : std::nullopt;
}

std::optional<Json> Registry::fetch_json(const std::string& path, const Flaw& flaw) const {
  const std::optional<std::string> text = download(location_of(path));
  return text ? std::optional(parse(*text, path, flaw)) : std::nullopt;
}

Json Registry::keep(const std::string& key, const std::function<Json()>& fetch) {
  const auto cached = cache_.find(address_.title + key);
  if (cached && !renews_) return Json::parse(cached->files.at("entry"));
  Json entry = fetch();
  const bool is_open = key.ends_with('@') || key.ends_with("--");
  if (!cached || !is_open) cache_.store(address_.title + key, {{"entry", entry.dump()}});
  return entry;
}

bool is_plain_name(std::string_view name) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.';
  };
  return !name.empty() && name[0] != '.' && name[0] != '-' && std::ranges::all_of(name, is_plain);
}

std::string nearest_names(const std::string& name, std::vector<std::string> names) {
  constexpr std::size_t max_offered = 3;
  const std::string wanted = ascii_lower(name);
  const auto distance = [&](const std::string& other) {
    return other.find(wanted) != std::string::npos ? 1 : edit_distance(wanted, other);
  };
  std::erase_if(names, [&](const std::string& other) {
    return distance(other) > std::max<std::size_t>(2, name.size() / 3);
  });
  if (names.empty()) return " `culvert connectors` lists all that there are";
  std::ranges::stable_sort(names, {}, distance);
  names.resize(std::min(names.size(), max_offered));
  for (std::string& each : names) each = "'" + each + "'";
  return " Did you mean " + one_of(names) + "?";
}

}  // namespace culvert::orchestrator
