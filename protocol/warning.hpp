#pragma once

#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/error.hpp"
#include "protocol/json.hpp"
#include "protocol/stream_id.hpp"

namespace culvert {

/// Scripts and `accept:` depend on these names. docs/warnings.md explains each.
enum class WarningCode {
  row_security,
  inherited_rows,
  table_denied,
  columns_left_out,
  dropped_records,
  stream_problem,
  null_cursor,
  text_cursor,
  cursor_regressed,
  other_source,
  columns_changed,
  uncertain_ties,
  table_reread,
  missed_changes,
  stale_rows,
  file_skipped,
  file_empty,
  file_layout,
  file_types,
  rows_skipped,
  changed_values,
  undeclared_fields,
  escaped_formulas,
  widened_to_text,
  widened_to_json,
  type_kept,
  split_column,
  new_child_table,
  readers_disturbed,
  old_values_kept,
  read_restarted,
  rows_may_repeat,
  setting_ignored,
  not_recorded,
  dbt_incomplete,
  connector_misbehaved,
  connector_warning,
  frozen_package,
  breaking_change,
  wide_stream,
  schema_changed,
  nothing_erased,
  erasure_incomplete,
  hook_failed,
};

using WarningCodes = std::set<WarningCode>;

std::string_view to_string(WarningCode code);
/// Throws a configuration Error, with the nearest name, if there is no such code.
WarningCode parse_warning_code(std::string_view name);
Json codes_to_json(const WarningCodes& codes);
/// Passes over the codes of later releases.
WarningCodes codes_from_json(const Json& json);

/// A reason why the tables may not be what the user expects. It travels as a LOG of the level WARN.
struct Warning {
  WarningCode code = WarningCode::connector_warning;
  std::optional<StreamId> stream;
  std::string message;  ///< Complete in itself, with the remedy.
  /// The read of `stream` may lack rows, so finding none is no reason to empty its table.
  bool partial_read = false;

  /// A warning whose message starts with the stream's name.
  static Warning about(const StreamId& stream, WarningCode code, std::string_view text);

  /// Takes any LOG of the level WARN. One with no known code is a `connector_warning`.
  static std::optional<Warning> from_message(const Json& message);
  Json to_message() const;
};

/// "`culvert reset --stream orders`". A remedy for one stream must leave the others alone.
std::string command_for(std::string_view command, const StreamId& stream);
/// The same with one more option.
std::string command_for(std::string_view command, const StreamId& stream, std::string_view option,
                        const std::string& value);

/// How a strict run fails.
Error strict_error(WarningCode code);

}  // namespace culvert
