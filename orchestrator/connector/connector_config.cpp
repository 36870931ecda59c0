#include "orchestrator/connector/connector_config.hpp"

#include <algorithm>
#include <filesystem>

#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/events/log.hpp"
#include "protocol/config_check.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

Json read_config_file(const std::string& path) {
  Json config = read_json_file(path);
  if (!config.is_object())
    throw Error(ErrorKind::configuration, "{} must hold a JSON object", path);
  return config;
}

std::string digest_of(const Json& value) {
  return hmac_sha256_hex("culvert setting", value.dump());
}

bool holds_url(const Json& value) { return value.text().find("://") != std::string::npos; }

/// Sorted, and without what is named like a credential or its expiry date.
Json lasting_part(Json config) {
  if (holds_url(config)) return Secrets().mask(config.text());
  for (Json& item : config.items()) item = lasting_part(item);
  std::erase_if(config.members(), [](const Json::Member& member) {
    // Saved state is found by the digest of what is left, so this list can never change.
    return name_ends_with(member.first, {"password", "passphrase", "secret", "token", "apikey",
                                         "accesskey", "privatekey", "secretkey"}) ||
           member.first.find("expir") != std::string::npos;
  });
  for (auto& member : config.members()) member.second = lasting_part(member.second);
  std::erase_if(config.members(),
                [](const Json::Member& member) { return member.second.is_null(); });
  std::ranges::sort(config.members(), {}, &Json::Member::first);
  return config;
}

}  // namespace

Json with_wrong_secrets(Json config, const Json& spec) {
  visit_secrets(config, spec, [](Json& secret) {
    std::string text = secret.text();
    const std::vector<std::string_view> passwords = find_passwords(text);
    if (!secret.is_string() || text.empty() || (holds_url(secret) && passwords.empty())) return;
    const std::string_view wrong = passwords.empty() ? text : passwords[0];
    const std::size_t at = wrong.find_last_not_of("\"'{}= \n-");
    if (at == std::string_view::npos) return;
    char& letter = text[static_cast<std::size_t>(wrong.data() - text.data()) + at];
    letter = letter == '0' ? '1' : '0';
    secret = text;
  });
  return config;
}

ConnectorConfig::ConnectorConfig(const Connection& connection, const Endpoint& endpoint, Home& home)
    : home_(home),
      key_{connection.name, fmt::format("{} {}", role_names[endpoint.role], short_name(endpoint))},
      configured_(endpoint.config),
      invocation_(Json::object({{"arguments", endpoint.arguments}})) {
  if (!endpoint.config_file.empty()) {
    file_ = std::filesystem::path(connection.folder) / endpoint.config_file;
    configured_.merge(read_config_file(file_));
  }
  value_ = configured_;
  if (Store* const store = file_.empty() ? home.existing_store() : nullptr) {
    for (const RotatedSetting& setting : store->rotated_settings(key_)) {
      if (setting.replaces == digest_of(configured_[setting.name])) {
        value_.set(setting.name, setting.value);
        has_rotated_ = true;
      }
    }
  }
  hide_secrets(value_);
  for (const auto& [name, value] : endpoint.environment) {
    secrets().add_evident(Json::object({{name, value}}));
  }
}

void ConnectorConfig::hide_secrets(const Json& config) const {
  secrets().add_evident(config);
  for (const std::string& secret : secrets_in(config, spec_)) secrets().add(secret);
}

void ConnectorConfig::apply_spec(const Json& spec, bool completes) {
  spec_ = spec;
  hide_secrets(value_);
  value_ = completes ? completed_config(value_, spec) : checked_config(value_, spec);
}

void ConnectorConfig::rotate(const Json& settings) {
  hide_secrets(settings);
  Json changed = settings;
  // The runner of low-code connectors adds their whole manifest to the config.
  changed.erase("__injected_declarative_manifest");
  std::erase_if(changed.members(),
                [&](const Json::Member& member) { return value_[member.first] == member.second; });
  if (changed.members().empty()) return;
  if (file_.empty()) {
    std::vector<RotatedSetting> rotated;
    for (const auto& [name, value] : changed.members()) {
      rotated.push_back({name, digest_of(configured_[name]), value});
    }
    home_.store().save_rotated_settings(key_, rotated);
  } else {
    Json content = read_config_file(file_);
    content.merge(changed);
    replace_file(file_, content.pretty() + "\n");
  }
  value_.merge(changed);
  log(LogLevel::debug, fmt::format("saved the settings that the {} changed", key_.connector));
}

std::string ConnectorConfig::identity() const {
  Json lasting = configured_;
  // A URL says where the destination is, even if the spec calls all of it secret.
  visit_secrets(lasting, spec_, [](Json& secret) {
    if (!holds_url(secret)) secret = {};
  });
  // "out", "./out" and "out/" are one place.
  if (lasting["path"].is_string()) {
    lasting.set("path",
                (std::filesystem::path(lasting["path"].text()) / "").lexically_normal().string());
  }
  return fmt::format("{} {}", key_.connector,
                     digest_of(lasting_part(Json::array({lasting, invocation_}))).substr(0, 16));
}

}  // namespace culvert::orchestrator
