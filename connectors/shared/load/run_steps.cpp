#include "connectors/shared/load/run_steps.hpp"

#include <fmt/format.h>

#include "protocol/text.hpp"

namespace culvert {

std::vector<std::size_t> take_state(const MessageReader& input, const std::vector<LoadPlan>& plans,
                                    RunState& state, PendingEchoes& echoes) {
  const Json& message = input.message();
  Checkpoint checkpoint = Checkpoint::from_json(message["state"]);
  const std::optional<StreamId> named = checkpoint.stream();
  const std::optional<std::size_t> stream = named ? input.index_of(*named) : std::nullopt;
  if (stream) checkpoint.streams = {{plans[*stream].id(), checkpoint.streams.at(*named)}};
  state.apply(checkpoint);
  echoes.add(message, stream, !named);
  if (!asks_for_commit(message["state"])) return {};

  std::vector<std::size_t> covered;
  for (std::size_t i = 0; i < plans.size(); ++i) {
    const LoadSettings& settings = plans[i].settings();
    const bool resumable = settings.incremental && settings.mode != LoadMode::replace;
    if (resumable && (!named || stream == i)) covered.push_back(i);
  }
  return covered;
}

std::vector<std::size_t> completed_streams(const MessageReader& input,
                                           const std::vector<LoadPlan>& plans,
                                           const RunState& state) {
  input.require_completion();

  std::vector<std::size_t> completed;
  for (std::size_t stream = 0; stream < plans.size(); ++stream) {
    if (input.completed(stream)) completed.push_back(stream);
  }
  if (state.current().is_shared() && completed.size() < plans.size()) {
    throw Error(ErrorKind::system,
                "not every stream completed, and they share one state, so none was written");
  }
  return completed;
}

std::vector<Json> take_new_state(MessageReader& input, RunState& state) {
  std::vector<Json> echoes;
  for (auto event = input.next(); event != MessageReader::Event::end; event = input.next()) {
    if (event != MessageReader::Event::state) {
      throw Error(ErrorKind::protocol, "a run that resets or sets state takes no records");
    }
    state.apply(Checkpoint::from_json(input.message()["state"]));
    echoes.push_back(state_echo(input.message(), 0));
  }
  input.require_completion();
  return echoes;
}

void warn_of_deviations(const LoadPlan& plan, const Deviations& found, Emitter& out) {
  // In an existing table, a value that does not fit fails the run, so it needs no warning.
  if (plan.user_table) return;
  const TableLayout* raw = find_table(plan.after.tables, TableRole::raw);
  if (!found.undeclared_fields.empty()) {
    out.warn(Warning::about(
        plan.id(), WarningCode::undeclared_fields,
        fmt::format("records have fields that the source's schema does not declare, and that have "
                    "no column: {}. Their values are only in {}. Add them to the schema",
                    some_of(found.undeclared_fields.names()),
                    raw != nullptr && raw->in_use ? raw->name.label() : "_airbyte_meta")));
  }
  // Under `tables: typed` the undeclared fields count as changes too, and have been named.
  if (found.changed_fields.empty() &&
      (found.changed_values == 0 || !found.undeclared_fields.empty()))
    return;
  const std::string fields =
      found.changed_fields.empty() ? "" : " of " + some_of(found.changed_fields.names());
  out.warn(Warning::about(
      plan.id(), WarningCode::changed_values,
      fmt::format("some values{} could not be stored as they were. {}", fields,
                  plan.settings().tables == TableSet::raw
                      ? "With typed tables, the column _airbyte_meta would say how"
                      : "The column _airbyte_meta says how, and keeps the originals")));
}

}  // namespace culvert
