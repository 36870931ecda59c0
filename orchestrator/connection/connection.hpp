#pragma once

// What the user asked for, whether in a connection file or on the command line.

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/catalog.hpp"
#include "protocol/enum_names.hpp"
#include "protocol/json.hpp"

namespace culvert::orchestrator {

enum class Role { source, destination };
enum class ConnectorKind { bundled, command, pypi, manifest, image, airbyte, meltano };
enum class Protocol { airbyte, singer };
enum class ReadMode { full_refresh, incremental, automatic };
enum class WriteMode { overwrite, append, dedup_history };

inline constexpr EnumNames<Role, 2> role_names{{"source", "destination"}};
/// The keys that name a connector in a connection file.
inline constexpr EnumNames<ConnectorKind, 7> connector_keys{
    {"connector", "command", "pypi", "manifest", "image", "airbyte", "meltano"}};
inline constexpr EnumNames<ReadMode, 3> read_mode_names{{"full_refresh", "incremental", "auto"}};
inline constexpr EnumNames<Protocol, 2> protocol_names{{"airbyte", "singer"}};
inline constexpr EnumNames<WriteMode, 3> write_mode_names{{"overwrite", "append", "dedup_history"}};

/// One end of a connection. Its paths are as written: relative to the connection's folder.
struct Endpoint {
  Role role = Role::source;
  ConnectorKind kind = ConnectorKind::bundled;
  std::string reference;               ///< A name, program, requirement, file or image.
  std::vector<std::string> arguments;  ///< What follows the program in a `command:` list.
  Protocol protocol = Protocol::airbyte;
  std::map<std::string, std::string> environment;
  Json config = Json::object();
  std::string config_file;
  std::string spooled_input;  ///< The file that it reads in place of standard input.
  bool allow_code = false;    ///< A manifest may run Python of its own.
  // For a connector that is installed by pip.
  std::string executable;
  std::vector<std::string> requirements;  ///< Installed as well.
  std::vector<std::string> overrides;     ///< Installed whatever the connector asks for.
  Json locked;                            ///< What `culvert install` has recorded for it, or null.

  /// The tokens and passwords in the URLs from which it is installed.
  std::vector<std::string_view> install_credentials() const;
  bool uses_standard_stream() const {
    return kind == ConnectorKind::bundled && config["path"] == "-";
  }
  bool is_from_registry() const {
    return kind == ConnectorKind::airbyte || kind == ConnectorKind::meltano;
  }
};

/// What one entry of `streams`, or `defaults`, says. Field names are dotted paths.
struct StreamSettings {
  std::optional<ReadMode> read;
  std::optional<WriteMode> write;
  std::optional<std::string> cursor;
  std::optional<std::string> lookback;
  std::optional<std::vector<std::string>> key;
  std::optional<std::vector<std::string>> columns;
  std::vector<std::string> exclude;
  std::vector<std::string> hash;
  std::optional<std::string> table;
  std::optional<TableSet> tables;
  std::optional<int> nesting;
  std::optional<bool> allow_empty;
  WarningCodes accept;
  Json metadata;  ///< For a Singer tap's catalog.
  std::optional<std::string> schema;
  std::optional<std::string> where;
  std::optional<std::string> sql;
  Json filter;  ///< By field: an object of relations and their values.
  // These three are by field too.
  Json rename;
  Json types;
  Json add;
  std::optional<bool> snake_case;
  std::optional<bool> flatten;
  std::optional<bool> soft_deletes;
  std::optional<std::chrono::milliseconds> keep_raw;
  std::optional<std::chrono::milliseconds> keep_history;
};

struct StreamEntry {
  std::string pattern;
  bool enabled = true;
  StreamSettings settings;
  std::string origin;  ///< "culvert.yaml:12", for messages; empty on the command line.
};

/// With neither, a run commits once, at its end.
struct CommitInterval {
  std::optional<std::chrono::milliseconds> duration;
  std::optional<std::int64_t> records;
};

/// Programs that run after a sync. Each is a list of arguments, which may be empty.
struct Hooks {
  std::vector<std::string> on_success;
  std::vector<std::string> on_failure;
  std::chrono::milliseconds timeout = std::chrono::minutes(10);
};

/// Throws a configuration Error unless `text` is a valid `jobs`.
int parse_jobs(std::string_view text);

struct Connection {
  std::string name;
  std::string folder;  ///< Absolute. Connectors run in it.
  Endpoint source;
  Endpoint destination{.role = Role::destination};
  std::string hash_secret;
  std::chrono::milliseconds idle_timeout = std::chrono::hours(3);
  int retries = 2;
  int jobs = 1;
  bool continue_on_error = false;
  bool stops_at_schema_change = false;
  bool strict = false;
  WarningCodes accept;
  CommitInterval commit_every;
  StreamEntry defaults;
  std::vector<StreamEntry> streams;  ///< Empty: every stream.
  bool from_command_line = false;
  std::string renamed_from;
  std::optional<std::chrono::milliseconds> stale_after;
  Hooks hooks;

  /// What tells a connector whose run this is.
  RunOptions run_options(RunAction action = RunAction::sync) const {
    return {.connection = name, .action = action, .renamed_from = renamed_from};
  }
};

}  // namespace culvert::orchestrator
