#include "protocol/upkeep.hpp"

#include "protocol/extension_message.hpp"

namespace culvert {

Json changes_follow_message() { return extension_message("changes_follow", true); }

bool is_changes_follow_message(const Json& message) {
  return extension_payload(message, "changes_follow").boolean();
}

std::optional<Comparison> Comparison::from_message(const Json& message) {
  const Json& json = extension_payload(message, "comparison");
  if (!json.is_object()) return std::nullopt;
  const auto count = [&](const char* key) { return json[key].integer().value_or(0); };
  return Comparison{StreamId::from_json(json), count("missing"), count("extra"),
                    count("different"),        count("pending"), json["samples"]};
}

Json Comparison::to_message() const {
  Json json = id.to_json();
  json.merge(Json::object({{"missing", missing},
                           {"extra", extra},
                           {"different", different},
                           {"pending", pending},
                           {"samples", samples}}));
  return extension_message("comparison", std::move(json));
}

Erasure Erasure::from_json(const Json& json) {
  Erasure erasure{.hash_key_id = json["hash_key_id"].text(), .fields = json["fields"].texts()};
  for (const Json& each : json["where"].items()) {
    erasure.where.push_back({each["field"].text(), each["value"].text(), each["hashes"].texts()});
  }
  return erasure;
}

Json Erasure::to_json() const {
  Json json;
  for (const auto& [field, value, hashes] : where) {
    json.at("where").push_back(
        Json::object({{"field", field}, {"value", value}, {"hashes", hashes}}));
  }
  if (!hash_key_id.empty()) json.set("hash_key_id", hash_key_id);
  if (!fields.empty()) json.set("fields", fields);
  return json;
}

std::optional<TableEffect> TableEffect::from_message(const Json& message) {
  const Json& json = extension_payload(message, "effect");
  if (!json.is_object()) return std::nullopt;
  return TableEffect{StreamId::from_json(json), json["table"].text(),
                     json["rows"].integer().value_or(0), json["dropped"].boolean()};
}

Json TableEffect::to_message() const {
  return extension_message(
      "effect", stream.to_json().set("table", table).set("rows", rows).set("dropped", dropped));
}

std::optional<RetainedLog> RetainedLog::from_message(const Json& message) {
  const Json& json = extension_payload(message, "retained_log");
  if (!json.is_object()) return std::nullopt;
  return RetainedLog{json["slot"].text(), json["bytes"].integer().value_or(0)};
}

Json RetainedLog::to_message() const {
  return extension_message("retained_log", Json::object({{"slot", slot}, {"bytes", bytes}}));
}

}  // namespace culvert
