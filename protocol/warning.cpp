#include "protocol/warning.hpp"

#include <algorithm>
#include <cctype>

#include "protocol/enum_names.hpp"
#include "protocol/extensions.hpp"
#include "protocol/messages.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

constexpr EnumNames<WarningCode, 44> code_names{
    {"row_security",      "inherited_rows",    "table_denied",       "columns_left_out",
     "dropped_records",   "stream_problem",    "null_cursor",        "text_cursor",
     "cursor_regressed",  "other_source",      "columns_changed",    "uncertain_ties",
     "table_reread",      "missed_changes",    "stale_rows",         "file_skipped",
     "file_empty",        "file_layout",       "file_types",         "rows_skipped",
     "changed_values",    "undeclared_fields", "escaped_formulas",   "widened_to_text",
     "widened_to_json",   "type_kept",         "split_column",       "new_child_table",
     "readers_disturbed", "old_values_kept",   "read_restarted",     "rows_may_repeat",
     "setting_ignored",   "not_recorded",      "dbt_incomplete",     "connector_misbehaved",
     "connector_warning", "frozen_package",    "breaking_change",    "wide_stream",
     "schema_changed",    "nothing_erased",    "erasure_incomplete", "hook_failed"}};
static_assert(code_names[WarningCode::hook_failed] == "hook_failed");

std::string shell_word(const std::string& text) {
  const auto is_plain = [](unsigned char c) {
    return std::isalnum(c) != 0 || c == '_' || c == '.';
  };
  return std::ranges::all_of(text, is_plain) ? text : "'" + replace_all(text, "'", R"('\'')") + "'";
}

}  // namespace

std::string_view to_string(WarningCode code) { return code_names[code]; }

WarningCode parse_warning_code(std::string_view name) {
  if (const auto code = code_names.find(name)) return *code;
  throw Error(ErrorKind::configuration, "'{}' is not the code of a warning.{}", abbreviated(name),
              did_you_mean(name, {code_names.names.begin(), code_names.names.end()}));
}

Json codes_to_json(const WarningCodes& codes) {
  Json json;
  for (const WarningCode code : codes) json.push_back(to_string(code));
  return json;
}

WarningCodes codes_from_json(const Json& json) {
  WarningCodes codes;
  for (const std::string& name : json.texts()) {
    if (const auto code = code_names.find(name)) codes.insert(*code);
  }
  return codes;
}

Warning Warning::about(const StreamId& stream, WarningCode code, std::string_view text) {
  return {code, stream, fmt::format("stream '{}': {}", stream.label(), text)};
}

std::optional<Warning> Warning::from_message(const Json& message) {
  const auto entry = LogMessage::from_message(message);
  if (!entry || entry->level != LogLevel::warning) return std::nullopt;
  const Json& details = message["log"][extension_key];
  Warning warning{
      .code = code_names.find(details["code"].text()).value_or(WarningCode::connector_warning),
      .message = entry->text,
      .partial_read = details["partial_read"].boolean()};
  if (details["stream"].is_object()) warning.stream = StreamId::from_json(details["stream"]);
  return warning;
}

Json Warning::to_message() const {
  Json json = LogMessage{LogLevel::warning, message}.to_message();
  Json& details = json.at("log").at(extension_key).set("code", to_string(code));
  if (stream) details.set("stream", stream->to_json());
  if (partial_read) details.set("partial_read", true);
  return json;
}

std::string command_for(std::string_view command, const StreamId& stream) {
  return fmt::format("`culvert {} --stream {}`", command, shell_word(stream.label()));
}

std::string command_for(std::string_view command, const StreamId& stream, std::string_view option,
                        const std::string& value) {
  return fmt::format("`culvert {} --stream {} {} {}`", command, shell_word(stream.label()), option,
                     shell_word(value));
}

Error strict_error(WarningCode code) {
  return {ErrorKind::data,
          "the run is strict, and had a warning. Mend its cause, or allow it with `accept: [{0}]` "
          "or --accept {0}",
          to_string(code)};
}

}  // namespace culvert
