#include "orchestrator/operations/compare.hpp"

#include "orchestrator/cli/connection_arguments.hpp"
#include "orchestrator/cli/progress.hpp"
#include "orchestrator/cli/summary.hpp"
#include "orchestrator/cli/terminal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

std::string describe_samples(const Comparison& found) {
  std::string text;
  for (const auto& [kind, samples] : found.samples.members()) {
    for (const Json& sample : samples.items()) {
      std::vector<std::string> values;
      for (const auto& [field, value] : sample.members())
        values.push_back(field + "=" + (value.is_null() ? "NULL" : abbreviated(value.text())));
      text += printable(fmt::format("{:<9}  {}  {}", kind, found.id.label(), join(values, ", "))) +
              '\n';
    }
  }
  return text;
}

std::string describe(const CompareResult& result) {
  if (result.run.commit_unknown) return "The repair may or may not have been committed.\n";
  if (result.run.error) return "";
  Table table({"STREAM", ">READ", ">MISSING", ">EXTRA", ">DIFFERENT", ">PENDING"});
  std::string samples;
  std::int64_t pending = 0;
  for (const StreamReport& stream : result.run.streams) {
    const Comparison found = stream.comparison.value_or(Comparison());
    table.add({stream.id.label(), format_count(stream.records), format_count(found.missing),
               format_count(found.extra), format_count(found.different),
               format_count(found.pending)});
    samples += describe_samples(found);
    pending += found.pending;
  }

  const std::string count = format_count(result.differences(), "difference");
  std::string text = table.render() + '\n' + (samples.empty() ? "" : samples + '\n');
  if (result.differences() > 0) {
    return text + (result.repairs ? "Repaired " + count + ".\n"
                                  : "Found " + count +
                                        ". `culvert compare --repair` makes the tables equal.\n");
  }
  return text + "The tables equal the source" +
         (pending == 0 ? ""
                       : fmt::format(", apart from {} since the last sync",
                                     format_count(pending, "change"))) +
         ".\n";
}

int run(const Arguments& arguments) {
  Pipeline pipeline(connection_from_file(arguments, {"hooks"}));
  std::optional<Progress> progress(std::in_place);
  const CompareResult result =
      run_compare(pipeline, arguments.all("--stream"), arguments.has("--repair"),
                  {[&](const RunReport& report) { progress->update(report); }});
  progress.reset();
  if (result.run.error) log_errors(result.run);
  print_result(arguments, result.to_json(true), describe(result));
  return result.exit_code();
}

}  // namespace

Command compare_command() {
  return {"compare",
          "Read the source in full, and compare it with the tables",
          {file_option(),
           stream_option(),
           {"--repair", "", "Make the tables equal, in one commit; history is kept"}},
          {"culvert compare", "culvert compare shop.yaml --stream orders --repair"},
          run};
}

}  // namespace culvert::orchestrator
