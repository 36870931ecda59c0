#include "orchestrator/operations/install.hpp"

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "orchestrator/connection/connection_file.hpp"
#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/run/run_report.hpp"

namespace culvert::orchestrator {
namespace {

int run(const Arguments& arguments) {
  const Installation done = install_connection(
      arguments.find("FILE").value_or(default_connection_file), arguments.has("--upgrade"));
  Json result = Json::object({{"status", "succeeded"},
                              {"lock_file", done.lock_file.empty() ? Json() : Json(done.lock_file)},
                              {"warnings", done.warnings}});
  Table table({"END", "CONNECTOR", "VERSION", ">PACKAGES"});
  for (const Endpoint* end : {&done.connection.source, &done.connection.destination}) {
    const std::size_t packages = end->locked["packages"].items().size();
    result.set(role_names[end->role], end->locked);
    table.add({std::string(role_names[end->role]), short_name(*end), end->locked["version"].text(),
               packages > 0 ? std::to_string(packages) : ""});
  }
  print_result(arguments, result,
               done.lock_file.empty()
                   ? "All is in place, and there are no versions to record.\n"
                   : fmt::format("{}\nThe versions are in {}. Keep it with the connection file.\n",
                                 table.render(), done.lock_file));
  return exit_done;
}

}  // namespace

Command install_command() {
  return {"install",
          "Install a connection's connectors, and record their versions",
          {file_option(), {"--upgrade", "", "Take the latest of whatever the file does not pin"}},
          {"culvert install shop.yaml"},
          run};
}

}  // namespace culvert::orchestrator
