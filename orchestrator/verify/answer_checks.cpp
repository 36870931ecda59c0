#include "orchestrator/verify/answer_checks.hpp"

#include <algorithm>

#include "orchestrator/events/secrets.hpp"
#include "orchestrator/events/wording.hpp"
#include "protocol/config_check.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

void AnswerCheck::on_message(MessageType type, const Json& message) {
  if (type != type_) return;
  if (std::exchange(answered_, true)) {
    findings().advise("a second " + type_name_ + " is ignored", "print exactly one");
  } else if (!message[key_].is_object()) {
    findings().breach(fmt::format("the {} has no \"{}\" object", type_name_, key_),
                      fmt::format(R"(print {{"type": "{}", "{}": {{...}}}})", type_name_, key_));
  } else {
    answer_ = message[key_];
    check_answer();
  }
}

void AnswerCheck::on_success() {
  if (answered_) return;
  findings().breach(
      "no " + type_name_ + " was printed",
      fmt::format(R"(print {{"type": "{}", "{}": {{...}}}} on one line)", type_name_, key_));
}

void SpecCheck::check_answer() {
  const Json& settings = answer()["connectionSpecification"];
  if (!settings.is_object()) {
    findings().breach(R"(the SPEC has no "connectionSpecification")",
                      R"(describe the config in JSON Schema; {"type": "object"} is the least)");
  }
  for (const std::string& name : settings["required"].texts()) {
    if (settings["properties"].contains(name)) continue;
    findings().advise(fmt::format("the required setting '{}' is not described", name),
                      R"(add it to "properties")");
  }
  for (const auto& [name, schema] : settings["properties"].members()) {
    const bool is_marked = !secrets_in(Json().set(name, "value"), answer()).empty();
    if (is_marked || schema["type"] != "string" || !is_secret_name(name)) continue;
    findings().advise(fmt::format("the setting '{}' looks secret and is not marked so", name),
                      R"(add "airbyte_secret": true to it)");
  }
}

std::string SpecCheck::summary() const {
  return format_count(std::ssize(answer()["connectionSpecification"]["properties"].members()),
                      "setting");
}

void StatusCheck::check_answer() {
  if (answer()["status"] == "SUCCEEDED" || answer()["status"] == "FAILED") return;
  findings().breach("the CONNECTION_STATUS has no known status",
                    R"(set "status" to "SUCCEEDED" or "FAILED")");
}

void CatalogCheck::check_answer() {
  try {
    catalog_ = Catalog::from_json(answer());
  } catch (const Error& error) {
    findings().breach(error.what(), R"(list each stream once in "streams", with a "name")");
    return;
  }
  if (catalog_.streams.empty()) {
    findings().breach("the catalog has no streams", "use a config under which there is data");
  }
  for (const Stream& stream : catalog_.streams) check_stream(stream);
}

void CatalogCheck::check_stream(const Stream& stream) {
  const std::string subject = "stream '" + stream.id.label() + "'";
  const std::vector<std::string> modes = stream.original["supported_sync_modes"].texts();
  if (modes.empty() || !std::ranges::all_of(modes, [](const std::string& mode) {
        return parse_sync_mode(mode).has_value();
      })) {
    findings().breach(subject + R"( has no valid "supported_sync_modes")",
                      R"(list "full_refresh", "incremental" or both)");
  }
  if (!stream.hints.problem.empty()) return;
  if (!stream.json_schema["properties"].is_object()) {
    findings().breach(subject + " declares no fields",
                      R"(give it "json_schema": {"type": "object", "properties": {...}})");
    return;
  }
  const Field fields = parse_schema(stream.json_schema);
  const auto require_declared = [&](const FieldPath& path, std::string_view role) {
    if (path.empty() || fields.find(path) != nullptr) return;
    findings().breach(
        fmt::format("the {} '{}' of {} is not in its schema", role, join(path, "."), subject),
        R"(add the field to "properties")");
  };
  require_declared(stream.default_cursor, "cursor");
  for (const FieldPath& path : stream.primary_key) require_declared(path, "key field");
  if (!std::ranges::all_of(stream.original["source_defined_primary_key"].items(),
                           &Json::is_array)) {
    findings().breach("the key of " + subject + " is not a list of paths",
                      R"(write "source_defined_primary_key": [["id"]])");
  }
}

std::string CatalogCheck::summary() const {
  return format_count(std::ssize(catalog_.streams), "stream");
}

}  // namespace culvert::orchestrator
