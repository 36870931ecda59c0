#include "connectors/lake/destination/lake_run.hpp"

#include <deque>

#include "connectors/lake/destination/plan.hpp"
#include "connectors/lake/destination/stream_output.hpp"
#include "connectors/shared/load/run_steps.hpp"

namespace culvert::lake {
namespace {

/// The plan's folder as the lake now has it, without its parts.
Folder stored_folder(const Run& run, const LoadPlan& plan) {
  const auto found = run.lake.manifest().folders.find(folder_name(plan));
  if (found == run.lake.manifest().folders.end()) return {plan.after};
  const Folder& folder = found->second;
  return {folder.layout,       folder.format,  folder.delimiter,
          folder.partition_by, folder.version, folder.commit};
}

/// The run must not pass for failed, because its rows and state are committed.
void commit_and_settle(const Run& run, const Commit& commit, Emitter& out) {
  run.lake.commit(commit);
  try {
    for (const Warning& warning : run.lake.settle()) out.warn(warning);
  } catch (const Error& error) {
    throw Error(ErrorKind::commit_unknown,
                "the run is committed, but not all its files are in place ({}). The next run "
                "completes that",
                error.what());
  }
}

class Sync {
 public:
  Sync(const Run& run, MessageReader& input, Emitter& out)
      : run_(run),
        input_(input),
        out_(out),
        echoes_(run.plans.size()),
        spool_(run.store, run.target.file_size) {
    for (const LoadPlan& plan : run.plans) streams_.emplace_back(run, plan);
  }

  void run() {
    using Event = MessageReader::Event;
    for (Event event = input_.next(); event != Event::end; event = input_.next()) {
      if (event == Event::record) add_record(input_.stream_index());
      if (event != Event::state) continue;
      std::vector<std::size_t> covered = take_state(input_, run_.plans, run_.state, echoes_);
      if (!covered.empty()) commit(std::move(covered), false);
    }
    commit(completed_streams(input_, run_.plans, run_.state), true);
  }

 private:
  struct Stream {
    Stream(const Run& run, const LoadPlan& plan)
        : folder(stored_folder(run, plan)), output(plan, run.target, folder.version) {}

    Folder folder;  ///< As our last look at it or commit to it left it.
    StreamOutput output;
    StreamResult result;
    std::optional<Error> failure;
  };

  bool continues_on_error() const {
    return run_.options.continue_on_error && !run_.state.current().is_shared();
  }

  void add_record(std::size_t index) {
    Stream& stream = streams_[index];
    if (stream.failure) return;
    try {
      spool_.add(stream.output.partition_for(input_.record()), input_.record());
    } catch (const Error& error) {
      const StreamId& id = run_.plans[index].id();
      stream.failure = error.within("stream '" + id.label() + "'");
      if (!continues_on_error() || error.kind() != ErrorKind::data) throw Error(*stream.failure);
      return out_.send(StreamResult{.id = id, .error = stream.failure}.to_message());
    }
    ++stream.result.inserted;
    echoes_.count_record(index);
  }

  void commit(std::vector<std::size_t> indexes, bool is_last) {
    for (const Stream& stream : streams_) {
      if (stream.failure && !continues_on_error()) throw Error(*stream.failure);
    }
    std::erase_if(indexes, [&](std::size_t index) { return streams_[index].failure.has_value(); });
    if (indexes.empty() && !streams_.empty()) return;
    for (const std::size_t index : indexes)
      streams_[index].result.changed_values = streams_[index].output.report_changes(out_);
    out_.require_no_warning();

    std::vector<Spool::Partition*> partitions;
    for (const std::size_t index : indexes) {
      const bool must_show = !run_.plans[index].keeps_rows();
      std::ranges::copy(streams_[index].output.partitions(must_show),
                        std::back_inserter(partitions));
    }
    spool_.finish(partitions);
    const bool covers_all =
        (is_last || run_.state.current().is_shared()) && indexes.size() == streams_.size();
    if (!run_.target.is_one_file()) commit_parts(indexes, is_last, covers_all);

    for (const std::size_t index : indexes) {
      const LoadPlan& plan = run_.plans[index];
      StreamResult result = std::exchange(streams_[index].result, {});
      result.id = plan.id();
      result.tables = {run_.target.path + (run_.target.is_one_file() ? "" : folder_name(plan))};
      out_.send(result.to_message());
    }
    for (const std::size_t index : indexes) echoes_.release(index, out_);
    if (covers_all) echoes_.release(std::nullopt, out_);
  }

  void commit_parts(const std::vector<std::size_t>& indexes, bool is_last, bool covers_all) {
    const std::string& run_id = run_.options.run_id;
    const std::string stored_id = is_last ? run_id : fmt::format("{}/{}", run_id, ++commits_);
    Commit commit;
    for (const std::size_t index : indexes) {
      const LoadPlan& plan = run_.plans[index];
      Stream& stream = streams_[index];
      commit.folders.push_back(
          {{plan.after, run_.target.extension(), run_.target.delimiter(),
            partition_keys(plan, run_.target), stream.folder.version, stream.folder.commit},
           !plan.keeps_rows(),
           stream.output.take_parts()});
      run_.state.save(commit, plan, stored_id, "");
    }
    if (covers_all || run_.state.current().is_shared()) run_.state.save_shared(commit, stored_id);
    run_.state.save_absences(commit);
    commit_and_settle(run_, commit, out_);
    for (const std::size_t index : indexes) {
      Folder& folder = streams_[index].folder;
      ++folder.version;
      folder.commit = commit.id;
      run_.plans[index].note_commit();
    }
  }

  const Run& run_;
  MessageReader& input_;
  Emitter& out_;
  PendingEchoes echoes_;
  int commits_ = 0;
  std::deque<Stream> streams_;
  Spool spool_;  ///< After the streams, whose partitions its thread uses.
};

}  // namespace

void sync(const Run& run, MessageReader& input, Emitter& out) { Sync(run, input, out).run(); }

void remove_connection(Lake& lake, const Target& target, const RunOptions& options,
                       MessageReader& input, Emitter& out) {
  while (input.next() != MessageReader::Event::end) continue;
  input.require_completion();
  for (const auto& [name, folder] : lake.manifest().folders) {
    if (folder.layout.connection == options.connection && folder.layout.settings)
      out.send(TableEffect{folder.layout.stream, target.path + name, 0, options.drop_tables}
                   .to_message());
  }
  if (options.dry_run || !lake.manifest().states.contains(options.connection)) return;
  lake.remove_connection(options.drop_tables);
  lake.settle();
}

void edit(const Run& run, MessageReader& input, Emitter& out) {
  if (run.target.is_one_file()) {
    throw Error(ErrorKind::configuration,
                "{} is one file, which has no state. Delete it, or let the next run replace it",
                run.target.path);
  }
  const std::vector<Json> echoes = take_new_state(input, run.state);
  Commit commit;
  std::vector<StreamResult> results;
  for (const LoadPlan& plan : run.plans) {
    run.state.save(commit, plan, run.options.run_id, "");
    results.push_back({plan.id()});
    if (run.options.action != RunAction::reset || !plan.before.settings) continue;
    Folder next = stored_folder(run, plan);
    next.layout = plan.after;
    commit.folders.push_back({std::move(next), true});
    results.back().tables = {run.target.path + folder_name(plan)};
  }
  run.state.save_shared(commit, run.options.run_id);
  commit_and_settle(run, commit, out);
  for (const StreamResult& result : results) out.send(result.to_message());
  for (const Json& echo : echoes) out.send(echo);
}

}  // namespace culvert::lake
