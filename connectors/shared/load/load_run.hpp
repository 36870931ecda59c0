#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "connectors/sdk/message_reader.hpp"
#include "connectors/sdk/pending_echoes.hpp"
#include "connectors/shared/load/finalizer.hpp"
#include "connectors/shared/load/intake.hpp"
#include "connectors/shared/load/run_state.hpp"
#include "connectors/shared/normalize/record_ids.hpp"

namespace culvert {

/// Throws unless the commit that was to store the given run id has happened after all.
using CommitResolver = std::function<void(const Error& lost, const std::string& stored_id)>;

void commit_or_resolve(Transaction& transaction, const CommitResolver& resolve,
                       const std::string& stored_id);

/// One `write`, from the first message to the commit. The caller holds the streams' locks.
class LoadRun {
 public:
  struct Context {
    Warehouse& warehouse;
    Ledger& ledger;
    const RunOptions& options;
    std::vector<LoadPlan>& plans;
    RunState& state;
    CommitResolver resolve_lost_commit;
  };

  LoadRun(Context context, MessageReader& input, Emitter& out);

  void run();

 private:
  struct StreamRun {
    bool starts_afresh = false;  ///< Culvert runs it, and has no state for it.
    bool has_records = false;
    // In the commit at hand.
    bool merges = false;
    Deviations deviations;
    std::optional<Cutoff> cutoff;
    std::optional<Error> failure;
  };

  void on_records(Stretch::Stream& records);
  void on_state();
  void on_truncation(std::size_t stream);

  void commit(std::vector<std::size_t> streams, bool is_last);
  void prepare(const std::vector<std::size_t>& streams, bool is_last);
  void limit_adoption(const std::vector<std::size_t>& streams);
  void examine(std::size_t stream, bool is_last);
  /// The transaction of rows and state. If a stream fails and the run may go on without it, this
  /// rolls back and returns nothing.
  std::optional<std::vector<StreamResult>> try_commit(const std::vector<std::size_t>& streams,
                                                      const std::string& stored_id, bool is_last);
  /// Returns false if a stream has failed.
  bool fill_user_tables(const std::vector<std::size_t>& streams,
                        std::vector<StreamResult>& results);
  std::vector<Adoption> adoptions_of(const std::vector<std::size_t>& streams) const;
  StreamResult finalize(std::size_t stream, const std::string& stored_id);
  /// Runs `step`. If it fails and the run may go on without the stream, notes that instead.
  void isolate(std::size_t stream, const std::function<void()>& step);
  void fail(std::size_t stream, const Error& error);
  bool continues_on_error() const;

  Context context_;
  MessageReader& input_;
  Emitter& out_;
  std::int64_t started_millis_;
  RecordIds ids_;
  Stager stager_;
  std::vector<StreamRun> streams_;
  PendingEchoes echoes_;
  int commits_ = 0;
};

}  // namespace culvert
