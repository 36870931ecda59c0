#include "orchestrator/operations/remove.hpp"

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/consent.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::vector<std::string> tables_of(const RemoveResult& result, bool dropped) {
  std::vector<std::string> names;
  for (const TableEffect& effect : result.tables) {
    if (effect.dropped == dropped) names.push_back(effect.table);
  }
  return names;
}

/// Such as "the state of 2 streams; the replication slot 'shop'".
std::string what_goes(const RemoveResult& result) {
  std::vector<std::string> parts{"the state of " +
                                 format_count(std::ssize(result.streams), "stream")};
  for (const RetainedLog& slot : result.slots)
    parts.push_back("the replication slot '" + slot.slot + "'");
  for (const bool dropped : {true, false}) {
    const std::vector<std::string> tables = tables_of(result, dropped);
    if (tables.empty()) continue;
    parts.push_back(fmt::format(
        fmt::runtime(dropped ? "{} with all rows ({})" : "its claim on {} ({}), whose rows stay"),
        format_count(std::ssize(tables), "table"), first_few(tables)));
  }
  return printable(join(parts, "; "));
}

std::string describe(const RemoveResult& result, const RemoveRequest& request,
                     const Connection& connection) {
  const std::string name = printable(connection.name);
  std::string text = result.empty() ? fmt::format("'{}' holds nothing to remove.\n", name)
                                    : fmt::format("{} '{}': {}.\n",
                                                  request.dry_run ? "This would remove" : "Removed",
                                                  name, what_goes(result));
  if (request.keeps_slot || connection.source.kind != ConnectorKind::bundled) {
    text +=
        "The source was not contacted. If it has a replication slot for this connection, drop that "
        "yourself.\n";
  }
  return text;
}

int run(const Arguments& arguments) {
  RemoveRequest request{.drops_tables = arguments.has("--drop-tables"),
                        .keeps_slot = arguments.has("--keep-slot"),
                        .dry_run = arguments.has("--dry-run") || !arguments.has("--yes")};
  Pipeline pipeline(
      connection_from_file(arguments, {"hash_secret", request.keeps_slot ? "source" : ""}));
  RemoveResult result = remove_connection(pipeline, request);
  if (request.dry_run && !arguments.has("--dry-run") && !result.empty()) {
    require_consent("remove",
                    fmt::format("ends '{}', and gives up {}", printable(pipeline.connection().name),
                                what_goes(result)),
                    "removed");
    request.dry_run = false;
    result = remove_connection(pipeline, request);
  }
  print_result(arguments, result.to_json(arguments.has("--dry-run")),
               describe(result, request, pipeline.connection()));
  return exit_done;
}

}  // namespace

Command remove_command() {
  return {"remove",
          "End a connection: its slot, its state and its claim on its tables",
          {file_option(),
           {"--drop-tables", "", "Drop the tables that Culvert made, history included"},
           {"--keep-slot", "", "Do not contact the source, which may be gone"},
           {"--dry-run", "", "Show what would go, and change nothing"},
           yes_option()},
          {"culvert remove shop.yaml --dry-run", "culvert remove shop.yaml --drop-tables --yes"},
          run};
}

}  // namespace culvert::orchestrator
