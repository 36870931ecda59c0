#include "orchestrator/operations/erase.hpp"

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/consent.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/run/run_report.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

EraseRequest request_of(const Arguments& arguments) {
  EraseRequest request{.streams = arguments.all("--stream"), .fields = arguments.all("--field")};
  if (arguments.has("--where") == arguments.has("--field")) {
    throw Error(ErrorKind::configuration,
                "give either --where FIELD=VALUE, to erase records, or --field FIELD");
  }
  for (const std::string& condition : arguments.all("--where")) {
    const std::size_t equals = condition.find('=');
    // An unset shell variable must not erase every record whose field is empty.
    if (equals == 0 || equals == std::string::npos || equals + 1 == condition.size()) {
      throw Error(ErrorKind::configuration,
                  "--where must be FIELD=VALUE, with neither of them empty");
    }
    request.where.emplace_back(condition.substr(0, equals), condition.substr(equals + 1));
  }
  return request;
}

std::string describe(const EraseResult& result, const EraseRequest& request) {
  Table table({"TABLE", ">ROWS"});
  for (const TableEffect& effect : result.tables)
    table.add({effect.table, format_count(effect.rows)});
  const std::string what =
      (request.fields.empty() ? "" : printable(join(request.fields, ", ")) + " from ") +
      format_count(result.rows(), "row");
  if (result.rows() == 0) return "Nothing matches, so no row was erased.\n";
  return fmt::format("{}\n{} {}. Culvert cannot reach:\n  {}\n", table.render(),
                     request.dry_run ? "This would erase" : "Erased", what,
                     join(out_of_reach(), "\n  "));
}

int run(const Arguments& arguments) {
  EraseRequest request = request_of(arguments);
  Pipeline pipeline(connection_from_file(arguments, {"source", "hash_secret"}));
  request.dry_run = arguments.has("--dry-run") || !arguments.has("--yes");
  EraseResult result = erase(pipeline, request);

  if (request.dry_run && !arguments.has("--dry-run")) {
    std::vector<std::string> tables;
    for (const TableEffect& effect : result.tables) {
      if (effect.rows > 0) tables.push_back(effect.table);
    }
    const std::string what =
        request.fields.empty() ? "deletes" : "takes " + join(request.fields, ", ") + " out of";
    require_consent(
        "erase",
        printable(fmt::format("{} {}{}{}, for good", what, format_count(result.rows(), "row"),
                              tables.empty() ? "" : " of ", first_few(tables))),
        "erased");
    request.dry_run = false;
    result = erase(pipeline, request);
  }
  print_result(arguments, result.json, describe(result, request));
  return exit_done;
}

}  // namespace

Command erase_command() {
  Option stream = stream_option();
  stream.required = true;
  return {"erase",
          "Remove records, or an excluded field, from all of a stream's tables",
          {file_option(),
           stream,
           {"--where",
            "FIELD=VALUE",
            "The records with this value, and all versions of their keys",
            {},
            false,
            true},
           {"--field", "FIELD", "A field that is now excluded; history is kept", {}, false, true},
           {"--dry-run", "", "Count the rows, and change nothing"},
           yes_option()},
          {"culvert erase --stream customers --where email=ann@example.com",
           "culvert erase shop.yaml --stream customers --field ssn --yes"},
          run};
}

}  // namespace culvert::orchestrator
