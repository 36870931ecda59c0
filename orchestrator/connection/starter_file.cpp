#include "orchestrator/connection/starter_file.hpp"

#include <algorithm>
#include <cctype>

#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/connection/yaml.hpp"
#include "orchestrator/events/secrets.hpp"
#include "orchestrator/events/wording.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

/// Plain if it reads back as the same text, otherwise in quotes.
std::string scalar(const std::string& text) {
  const auto is_safe = [](unsigned char c) {
    return std::isalnum(c) != 0 ||
           std::string_view("_./-").find(static_cast<char>(c)) != std::string_view::npos;
  };
  const bool plain = !text.empty() && text[0] != '-' && std::ranges::all_of(text, is_safe) &&
                     parse_yaml("[" + text + "]", "").children.at(0).value.is_string();
  return plain ? text : Json(text).dump();
}

std::string without_variables(std::string_view text) { return replace_all(text, "${", "$${"); }

std::string value(const std::string& text) { return scalar(without_variables(text)); }

std::string comment(std::string_view text) { return "# " + printable(text); }

std::string with_comment(const std::string& line, std::string_view remark) {
  return fmt::format("{:<32}  {}\n", line, comment(remark));
}

std::string value_without_password(std::string_view text, Role role, StarterFile& file) {
  const std::string variable = role == Role::source ? "SOURCE_PASSWORD" : "DESTINATION_PASSWORD";
  std::string result;
  const char* copied = text.data();
  for (const std::string_view password : find_passwords(text)) {
    if (password.data() < copied) continue;
    result += without_variables({copied, password.data()}) + "${" + variable + "}";
    copied = password.data() + password.size();
  }
  if (!result.empty()) file.variables.push_back(variable);
  return scalar(result + without_variables({copied, text.data() + text.size()}));
}

std::string end_lines(const Endpoint& end, const std::string& short_form, StarterFile& file) {
  const std::string_view key = role_names[end.role];
  if (end.kind == ConnectorKind::bundled && end.config_file.empty()) {
    return fmt::format("{}: {}\n", key, value_without_password(short_form, end.role, file));
  }
  std::string text = fmt::format("{}:\n  {}: {}\n", key, connector_keys[end.kind],
                                 value_without_password(end.reference, end.role, file));
  if (end.protocol != usual_protocol(end)) {
    text += fmt::format("  protocol: {}\n", protocol_names[end.protocol]);
  }
  for (const auto& [name, setting] : end.config.members()) {
    text += fmt::format("  config:\n    {}: {}\n", name,
                        value_without_password(setting.text(), end.role, file));
  }
  return end.config_file.empty() ? text : text + "  config_file: " + value(end.config_file) + "\n";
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

StarterFile starter_file(const Connection& connection, const std::string& source,
                         const std::string& destination, const Catalog& catalog) {
  StarterFile file;
  std::string& text = file.text;
  text = "# Run this with `culvert sync`; `culvert sync --dry-run` shows the plan.\n";
  text += with_comment("name: " + value(connection.name), "it owns the tables and the state");
  text += end_lines(connection.source, source, file);
  text += end_lines(connection.destination, destination, file);
  if (!file.variables.empty()) text += "# A password in a URL is percent-encoded: @ is %40.\n";
  text += R"(
# Settings for every stream; each stream below can have its own.
defaults:
  read: full_refresh              # or incremental, from the stream's cursor
  write: overwrite                # or append, or dedup_history
  tables: both                    # or typed, or raw
  # exclude: [ssn]                # fields to leave out; a.b is nested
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
