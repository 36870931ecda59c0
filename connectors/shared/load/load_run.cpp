#include "connectors/shared/load/load_run.hpp"

#include <algorithm>

#include "connectors/shared/load/first_load.hpp"
#include "connectors/shared/load/migrator.hpp"
#include "connectors/shared/load/pruning.hpp"
#include "connectors/shared/load/retention.hpp"
#include "connectors/shared/load/run_steps.hpp"
#include "connectors/shared/load/user_table_load.hpp"
#include "protocol/temporal.hpp"

namespace culvert {

void commit_or_resolve(Transaction& transaction, const CommitResolver& resolve,
                       const std::string& stored_id) {
  try {
    transaction.commit_once();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::commit_unknown) throw;
    resolve(error, stored_id);
  }
}

LoadRun::LoadRun(Context context, MessageReader& input, Emitter& out)
    : context_(std::move(context)),
      input_(input),
      out_(out),
      started_millis_(epoch_millis_now()),
      ids_(context_.state.last_ab_id()),
      stager_(context_.warehouse, context_.plans, context_.options),
      echoes_(context_.plans.size()) {
  for (const LoadPlan& plan : context_.plans) {
    streams_.emplace_back().starts_afresh =
        plan.stream->options.state_version && context_.state.current().of(plan.id()).is_null();
  }
}

void LoadRun::run() {
  using Event = MessageReader::Event;
  Intake intake({input_, context_.plans, context_.warehouse.dialect().traits(), started_millis_},
                ids_, static_cast<std::size_t>(context_.options.jobs));
  while (std::optional<std::vector<Stretch>> stretches = intake.next()) {
    for (Stretch& stretch : *stretches) {
      for (Stretch::Stream& records : stretch.streams) on_records(records);
      const std::optional<Event> event =
          stretch.line.empty() ? std::nullopt : input_.take(stretch.line);
      if (event == Event::state) on_state();
      if (event == Event::truncation) on_truncation(input_.stream_index());
    }
  }
  commit(completed_streams(input_, context_.plans, context_.state), true);
}

void LoadRun::on_records(Stretch::Stream& records) {
  StreamRun& run = streams_[records.index];
  if (run.failure) return;
  if (records.failure) return fail(records.index, *records.failure);
  run.has_records = true;
  run.deviations.add(records.rows.deviations);
  echoes_.count_record(records.index, records.rows.records);
  stager_.add(records.index, std::move(records.rows.batches));
}

void LoadRun::on_state() {
  std::vector<std::size_t> covered = take_state(input_, context_.plans, context_.state, echoes_);
  if (!covered.empty()) commit(std::move(covered), false);
}

void LoadRun::on_truncation(std::size_t stream) {
  const LoadPlan& plan = context_.plans[stream];
  if (plan.settings().position.empty()) return;
  const std::string data = Truncation::from_message(input_.message())->data.dump();
  std::vector<JsonMember> members;
  read_members(scan_json(data), members);

  const TableLayout& table = *find_table(plan.after.tables, TableRole::final);
  Caster caster(context_.warehouse.dialect().traits().values);
  const auto value_of = [&](const FieldPath& field) {
    const std::optional<JsonSlice> value = find_value(members, field);
    if (!value) return SqlValue();
    const Column& column = *table.column_for(field);
    const Cell cell = caster.cast(*value, column).stored;
    return is_null(cell) ? SqlValue() : to_text(cell, column.type.kind);
  };
  Cutoff cutoff{.cursor = value_of(plan.settings().cursor),
                .follows_all_stored = streams_[stream].starts_afresh};
  for (const FieldPath& field : plan.settings().position) {
    if (cutoff.position.emplace_back(value_of(field))) continue;
    throw Error(ErrorKind::protocol, "a truncation of stream '{}' has no valid '{}'",
                plan.id().label(), join(field, "."));
  }
  streams_[stream].cutoff = std::move(cutoff);
}

void LoadRun::commit(std::vector<std::size_t> streams, bool is_last) {
  const auto has_failed = [&](std::size_t stream) { return streams_[stream].failure.has_value(); };
  // A stream may have failed before the first state showed that all of them share it.
  for (const StreamRun& run : streams_) {
    if (run.failure && !continues_on_error()) throw Error(*run.failure);
  }
  std::erase_if(streams, has_failed);
  for (const std::size_t stream : streams)
    warn_of_deviations(context_.plans[stream], streams_[stream].deviations, out_);
  out_.require_no_warning();
  stager_.flush(streams);
  prepare(streams, is_last);

  const std::string& run_id = context_.options.run_id;
  const std::string stored_id = is_last ? run_id : fmt::format("{}/{}", run_id, ++commits_);
  // Not every database has savepoints, so a stream that fails costs the others another attempt.
  std::optional<std::vector<StreamResult>> results;
  while (!results) {
    std::erase_if(streams, has_failed);
    if (streams.empty() && !streams_.empty()) return;
    results = try_commit(streams, stored_id, is_last);
  }

  for (const std::size_t stream : streams) {
    tidy(context_.warehouse, context_.plans[stream], stager_.staged(stream));
  }
  for (const StreamResult& result : *results) out_.send(result.to_message());
  for (const std::size_t stream : streams) echoes_.release(stream, out_);
  // A shared state also covers the records of streams that cannot commit before the end.
  if ((is_last || context_.state.current().is_shared()) && streams.size() == streams_.size()) {
    echoes_.release(std::nullopt, out_);
  }
  for (const std::size_t stream : streams) {
    stager_.discard(stream);
    context_.plans[stream].note_commit();
    streams_[stream].cutoff.reset();
    streams_[stream].deviations = {};
  }
}

/// All that can be done before the transaction.
void LoadRun::prepare(const std::vector<std::size_t>& streams, bool is_last) {
  limit_adoption(streams);
  for (const std::size_t stream : streams) isolate(stream, [&] { examine(stream, is_last); });
  // Again, because now we know which streams merge.
  limit_adoption(streams);
  for (const std::size_t stream : streams) {
    if (streams_[stream].failure || context_.plans[stream].user_table) continue;
    isolate(stream, [&] {
      migrate(context_.warehouse, context_.ledger, context_.plans[stream], stager_.staged(stream));
    });
  }
}

/// Without transactional DDL, tables are renamed after the state is committed. A run that dies in
/// between leaves streams without their final tables, which start again. That is all or nothing
/// only if the commit changed no other rows, and no state that other streams share.
void LoadRun::limit_adoption(const std::vector<std::size_t>& streams) {
  if (context_.warehouse.dialect().sql_traits().transactional_ddl) return;
  const auto is_all_new = [&](std::size_t stream) {
    const StreamRun& run = streams_[stream];
    const LoadPlan& plan = context_.plans[stream];
    return plan.before.tables.empty() && !plan.user_table && !(run.merges && run.has_records);
  };
  if (std::ranges::all_of(streams, is_all_new) && !context_.state.current().is_shared()) return;
  for (const std::size_t stream : streams) {
    for (const auto& staged : stager_.staged(stream)) {
      if (staged) staged->table.adoptable = false;
    }
  }
}

std::optional<std::vector<StreamResult>> LoadRun::try_commit(
    const std::vector<std::size_t>& streams, const std::string& stored_id, bool is_last) {
  Warehouse& warehouse = context_.warehouse;
  RunState& state = context_.state;
  RunState::Rows stored_rows = state.rows();
  std::vector<StreamResult> results;

  Transaction transaction(warehouse);
  warehouse.announce_commit(context_.options.run_id);
  for (const std::size_t stream : streams) {
    isolate(stream, [&] { results.push_back(finalize(stream, stored_id)); });
    if (!streams_[stream].failure) continue;
    state.restore(std::move(stored_rows));
    return std::nullopt;
  }
  if (!fill_user_tables(streams, results)) {
    state.restore(std::move(stored_rows));
    return std::nullopt;
  }
  if (state.current().is_shared() || (is_last && streams.size() == streams_.size())) {
    state.save_shared(context_.ledger, stored_id);
  }
  state.save_absences(context_.ledger);

  const std::vector<Adoption> adoptions = adoptions_of(streams);
  const bool adopts_in_commit = warehouse.dialect().sql_traits().transactional_ddl;
  if (!adoptions.empty() && adopts_in_commit) warehouse.adopt(adoptions);
  commit_or_resolve(transaction, context_.resolve_lost_commit, stored_id);
  if (!adoptions.empty() && !adopts_in_commit) warehouse.adopt(adoptions);
  return results;
}

bool LoadRun::fill_user_tables(const std::vector<std::size_t>& streams,
                               std::vector<StreamResult>& results) {
  UserTableLoad load(context_.warehouse);
  for (std::size_t i = 0; i < streams.size(); ++i) {
    LoadPlan& plan = context_.plans[streams[i]];
    if (!plan.user_table) continue;
    load.add(plan, stager_.staged(streams[i]).at(0).get(), streams_[streams[i]].cutoff.has_value(),
             results[i]);
  }
  try {
    load.run();
  } catch (const Error& error) {
    fail(static_cast<std::size_t>(&load.plan_at_fault() - context_.plans.data()), error);
    return false;
  }
  for (const std::size_t stream : streams) {
    if (context_.plans[stream].user_table)
      context_.ledger.write_layout(context_.plans[stream].after);
  }
  return true;
}

std::vector<Adoption> LoadRun::adoptions_of(const std::vector<std::size_t>& streams) const {
  std::vector<Adoption> adoptions;
  for (const std::size_t stream : streams) {
    const StagedStream& staged = stager_.staged(stream);
    for (std::size_t i = 0; i < staged.size(); ++i) {
      if (!is_adopted(staged[i])) continue;
      adoptions.push_back({staged[i]->table.name, context_.plans[stream].after.tables[i].name});
    }
  }
  return adoptions;
}

void LoadRun::examine(std::size_t stream, bool is_last) {
  LoadPlan& plan = context_.plans[stream];
  for (const auto& staged : stager_.staged(stream)) {
    if (staged && staged->rejection) throw Error(*staged->rejection);
  }
  if (is_last && !plan.stream->incremental() && !plan.stream->options.allow_empty &&
      !streams_[stream].has_records) {
    throw Error(ErrorKind::data,
                "the source sent no records, and `allow_empty` is false, so the table was left as "
                "it was. If the stream really is empty, set `allow_empty: true`");
  }
  Warehouse& warehouse = context_.warehouse;
  const StagedStream& staged = stager_.staged(stream);
  const bool keyed = is_keyed(plan.settings().mode);
  if (plan.user_table) {
    if (keyed) prune_staging(warehouse, plan, staged, streams_[stream].cutoff);
    return require_fit(warehouse, plan, *staged.at(0), streams_[stream].deviations);
  }
  if (!keyed) return;
  plan.starts_empty =
      plan.replaces() || std::ranges::none_of(plan.before.tables, [&](const TableLayout& table) {
        return has_rows(warehouse, table.name);
      });
  prune_staging(warehouse, plan, staged, streams_[stream].cutoff);
  streams_[stream].merges =
      !prepare_first_load(warehouse, stager_, stream, plan, streams_[stream].cutoff);
}

StreamResult LoadRun::finalize(std::size_t stream, const std::string& stored_id) {
  Warehouse& warehouse = context_.warehouse;
  const LoadPlan& plan = context_.plans[stream];
  // State first: it is the fence, and a stale run must touch nothing.
  context_.state.save(context_.ledger, plan, stored_id, ids_.last());
  if (plan.replaces()) context_.ledger.forget_state(plan.after.target, plan.id());
  if (plan.user_table) return {plan.id()};
  // An append is trimmed first, so that a source's wrong clock cannot cost it this run's records.
  const bool keyed = is_keyed(plan.settings().mode);
  if (!keyed) trim_raw(warehouse, plan, started_millis_);
  StreamResult result = Finalizer(warehouse, plan, stager_.staged(stream),
                                  to_string(from_epoch_millis(started_millis_)))
                            .finalize(streams_[stream].merges, streams_[stream].cutoff);
  if (streams_[stream].merges) {
    trim_raw(warehouse, plan, started_millis_);
    trim_history(warehouse, plan, started_millis_);
  }
  context_.ledger.write_layout(plan.after);
  result.changed_values = streams_[stream].deviations.changed_values;
  return result;
}

void LoadRun::isolate(std::size_t stream, const std::function<void()>& step) {
  try {
    step();
  } catch (const Error& error) {
    fail(stream, error);
  }
}

void LoadRun::fail(std::size_t stream, const Error& error) {
  const StreamId& id = context_.plans[stream].id();
  // By now records have been read, which a configuration error would deny.
  const ErrorKind kind = error.kind() == ErrorKind::configuration ? ErrorKind::data : error.kind();
  const Error failure(kind, "stream '{}': {}", id.label(), error.what());
  // Any other kind may have cost us the connection or the transaction.
  if (!continues_on_error() || kind != ErrorKind::data) throw Error(failure);
  streams_[stream].failure = failure;
  stager_.abandon(stream);
  out_.send(StreamResult{.id = id, .error = failure}.to_message());
}

bool LoadRun::continues_on_error() const {
  return context_.options.continue_on_error && !context_.state.current().is_shared();
}

}  // namespace culvert
