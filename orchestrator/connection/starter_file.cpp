#include "orchestrator/connection/starter_file.hpp"

#include <algorithm>
#include <cctype>

#include "orchestrator/connection/settings_form.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/connection/yaml_text.hpp"
#include "orchestrator/events/secrets.hpp"
#include "orchestrator/events/wording.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

using namespace yaml_text;

constexpr const char* without_streams = R"(
# Settings for every stream.
defaults:
  read: auto                      # incremental where the stream has a cursor and a key
  write: overwrite                # or append, or dedup_history
  tables: both                    # or typed, or raw
  # naming: snake_case            # order_id for orderId
  # flatten: true                 # nested objects become columns

# Every stream is synced. `culvert discover` lists them; to choose some, name them here.
# streams:
#   NAME:
)";

std::string value_without_password(std::string_view text, Role role, StarterFile& file,
                                   bool is_location = false) {
  const std::string variable = role == Role::source ? "SOURCE_PASSWORD" : "DESTINATION_PASSWORD";
  std::string result;
  const char* copied = text.data();
  for (const std::string_view password :
       is_location ? find_credentials(text) : find_passwords(text)) {
    if (password.data() < copied) continue;
    const bool is_query = is_location && *(password.data() - 1) == '?';
    const std::string name = is_query ? replace_all(variable, "PASSWORD", "QUERY") : variable;
    if (std::ranges::count(file.variables, name) == 0) file.variables.push_back(name);
    result += without_variables({copied, password.data()}) + "${" + name + "}";
    copied = password.data() + password.size();
  }
  return scalar(result + without_variables({copied, text.data() + text.size()}));
}

std::string end_lines(const StarterEnd& starter, StarterFile& file) {
  const Endpoint& end = starter.endpoint;
  const std::string_view key = role_names[end.role];
  if (end.kind == ConnectorKind::bundled && end.config_file.empty()) {
    return fmt::format("{}: {}\n", key, value_without_password(starter.short_form, end.role, file));
  }
  const std::optional<Listing>& listing = starter.listing;
  // A pin is of plain characters, and YAML has no quarrel with an @ inside a word.
  std::string text = fmt::format(
      "{}:\n  {}: {}\n", key, connector_keys[end.kind],
      listing ? listing->pinned : value_without_password(end.reference, end.role, file, true));
  if (listing && !listing->documentation.empty())
    text += "  " + comment(listing->documentation) + "\n";
  if (end.allow_code) {
    text += "  allow_code: true\n";
  } else if (listing && listing->runtime == Runtime::manifest) {
    text += with_comment("  # allow_code: true", "needed if it brings Python of its own");
  }
  if (end.protocol != usual_protocol(end)) {
    text += fmt::format("  protocol: {}\n", protocol_names[end.protocol]);
  }
  for (const auto& [name, setting] : end.config.members()) {
    text += fmt::format("  config:\n    {}: {}\n", name,
                        value_without_password(setting.text(), end.role, file));
  }
  if (!end.config_file.empty()) return text + "  config_file: " + value(end.config_file) + "\n";
  const SettingsForm form = settings_form(starter.spec, end);
  file.variables.insert(file.variables.end(), form.variables.begin(), form.variables.end());
  file.blanks += form.blanks;
  return text + form.text;
}

/// A date or timestamp whose name says that it moves when the row changes.
std::optional<std::string> likely_cursor(const Field& record) {
  for (const char* hint : {"update", "modif", "change", "edit"}) {
    for (const Field& field : record.children) {
      const bool temporal = field.type == ValueType::date || field.type == ValueType::timestamp ||
                            field.type == ValueType::timestamp_tz;
      const std::string name = ascii_lower(field.name);
      // "credit_date" and "exchange_time" say no such thing.
      const std::size_t at = name.find(hint);
      const bool starts_word =
          at != std::string::npos &&
          (at == 0 || std::isalpha(static_cast<unsigned char>(name[at - 1])) == 0 ||
           field.name[at] != name[at] || name.starts_with("last"));
      if (temporal && starts_word) return field.name;
    }
  }
  return std::nullopt;
}

std::string stream_lines(const Stream& stream) {
  const std::string name = scalar(stream.id.label());
  if (!stream.hints.problem.empty())
    return with_comment("  " + name + ": false", stream.hints.problem);
  if (stream.hints.named_only) return with_comment("  # " + name + ":", "synced only if named");

  std::string text = "  " + name + ":\n";
  const Field record = parse_schema(stream.json_schema);
  std::vector<std::string> key;
  for (const FieldPath& path : stream.primary_key) {
    if (record.find(path) != nullptr) key.push_back(value(join(path, ".")));
  }
  const bool has_key = !key.empty() && key.size() == stream.primary_key.size();
  if (has_key) {
    text += "    key: [" + join(key, ", ") + "]\n";
  } else if (record.child("id") != nullptr) {
    text += with_comment("    # key: [id]", "a guess: the source names no key");
  }
  if (!stream.supports_incremental || !stream.hints.incremental_problem.empty()) return text;
  const bool has_cursor = stream.source_defined_cursor || !stream.default_cursor.empty();
  const auto guess = has_cursor ? std::nullopt : likely_cursor(record);
  if (guess)
    text += with_comment("    cursor: " + value(*guess), "a guess: it must rise on every change");
  if (has_cursor || guess) text += "    # read: incremental\n";
  if ((has_cursor || guess) && !has_key) text += "    # write: append\n";
  return text;
}

}  // namespace

StarterFile starter_file(const std::string& name, const StarterEnd& source,
                         const StarterEnd& destination, const std::optional<Catalog>& discovered) {
  StarterFile file;
  std::string& text = file.text;
  text = "# Run this with `culvert sync`; `culvert sync --dry-run` shows the plan.\n";
  text += with_comment("name: " + value(name), "it owns the tables and the state");
  text += end_lines(source, file);
  text += end_lines(destination, file);
  const auto is_in_url = [](const std::string& variable) {
    return variable == "SOURCE_PASSWORD" || variable == "DESTINATION_PASSWORD";
  };
  if (std::ranges::any_of(file.variables, is_in_url)) {
    text += "# A password in a URL is percent-encoded: @ is %40.\n";
  }
  if (!discovered) return text += without_streams, file;
  const Catalog& catalog = *discovered;
  text += R"(
# Settings for every stream; each stream below can have its own.
defaults:
  read: full_refresh              # or incremental, from the stream's cursor, or auto
  write: overwrite                # or append, or dedup_history
  tables: both                    # or typed, or raw, or existing: tables that you have made
  # exclude: [ssn]                # fields or globs to leave out; a.b is nested
  # filter: {country: [DE, AT]}   # rows to keep; a database source also takes `where:`
  # naming: snake_case            # order_id for orderId
  # table: acme_{stream}

# on_schema_change: fail          # stop when a field is added, gone or retyped
)";
  if (catalog.streams.empty()) return file;
  text += "\n# NAME, NAMESPACE.NAME or a glob. A stream that is not listed is not synced.\n";
  text += std::ranges::all_of(catalog.streams,
                              [](const Stream& stream) { return stream.hints.named_only; })
              ? "# streams:\n"
              : "streams:\n";
  for (const Stream& stream : catalog.streams) text += stream_lines(stream);
  return file;
}

}  // namespace culvert::orchestrator
