#include "connectors/shared/load/compare/compare_run.hpp"

#include <deque>
#include <numeric>

#include "connectors/shared/load/compare/repair.hpp"
#include "connectors/shared/load/migrator.hpp"
#include "connectors/shared/load/pruning.hpp"
#include "connectors/shared/load/user_table_load.hpp"
#include "protocol/temporal.hpp"

namespace culvert {
namespace {

class CompareRun {
 public:
  CompareRun(const LoadRun::Context& context, Emitter& out)
      : context_(context),
        warehouse_(context.warehouse),
        plans_(context.plans),
        out_(out),
        repairs_(context.options.action == RunAction::repair),
        ids_(context.state.last_ab_id()),
        read_(warehouse_, plans_, context.options),
        deviations_(plans_.size()) {}

  void stage(MessageReader& input) {
    std::vector<std::size_t> all(plans_.size());
    std::iota(all.begin(), all.end(), 0);
    Intake intake({input, plans_, warehouse_.dialect().traits(), epoch_millis_now()}, ids_,
                  static_cast<std::size_t>(context_.options.jobs));
    while (std::optional<std::vector<Stretch>> stretches = intake.next()) {
      for (Stretch& stretch : *stretches) {
        for (Stretch::Stream& records : stretch.streams) add(records);
        if (stretch.line.empty()) continue;
        if (input.take(stretch.line) == MessageReader::Event::truncation && changes_) {
          to_be_reloaded_.insert(input.stream_index());
        } else if (is_changes_follow_message(Json::try_parse(stretch.line).value_or(Json()))) {
          read_.flush(all);
          changes_.emplace(warehouse_, plans_, context_.options);
        }
      }
    }
    input.require_completion();
    (changes_ ? *changes_ : read_).flush(all);
  }

  void finish() {
    for_each_stream([&](std::size_t stream) { prepare(stream); });
    std::optional<Transaction> commit;
    if (repairs_) {
      commit.emplace(warehouse_);
      warehouse_.announce_commit(context_.options.run_id);
      for (const LoadPlan& plan : plans_)
        context_.ledger.fence(context_.state.row(plan), context_.options.run_id, ids_.last());
    }
    for_each_stream([&](std::size_t stream) { compare(stream); });
    if (!repairs_ || differing_.empty()) return;

    reload_users_tables();
    for_each_stream([&](std::size_t stream) { require_equal(stream); });
    out_.require_no_warning();
    commit_or_resolve(*commit, context_.resolve_lost_commit, context_.options.run_id);
  }

 private:
  void for_each_stream(const std::function<void(std::size_t)>& step) {
    for (std::size_t stream = 0; stream < plans_.size(); ++stream)
      in_stream(plans_[stream].id(), [&] { step(stream); });
  }

  void add(Stretch::Stream& records) {
    if (records.failure)
      throw records.failure->within("stream '" + plans_[records.index].id().label() + "'");
    deviations_[records.index].add(records.rows.deviations);
    (changes_ ? *changes_ : read_).add(records.index, std::move(records.rows.batches));
  }

  /// All that needs transactions of its own.
  void prepare(std::size_t stream) {
    LoadPlan& plan = plans_[stream];
    const StagedStream& staged = read_.staged(stream);
    if (is_keyed(plan.settings().mode)) keep_last_of_each_key(warehouse_, plan, staged);
    if (plan.user_table) return require_fit(warehouse_, plan, *staged.at(0), deviations_[stream]);
    if (!repairs_) return;
    migrate(warehouse_, context_.ledger, plan, staged);
    plan.before.tables = plan.after.tables;
  }

  /// Without a saved state to go with the tables, nothing is pending.
  bool has_pending(std::size_t stream) const {
    return changes_ && plans_[stream].keeps_rows() && !plans_[stream].restarts;
  }

  TablePairs pairs_of(std::size_t stream) {
    return pair_tables(warehouse_, plans_[stream], read_.staged(stream),
                       has_pending(stream) ? &changes_->staged(stream) : nullptr);
  }

  void compare(std::size_t stream) {
    const LoadPlan& plan = plans_[stream];
    std::optional<Transaction> reading;
    if (!repairs_) reading.emplace(warehouse_);
    for (const Stager* stager : {&read_, changes_ ? &*changes_ : nullptr}) {
      for (std::size_t i = 0; stager != nullptr && i < plan.after.tables.size(); ++i) {
        const auto& staged = stager->staged(stream)[i];
        if (staged && staged->rows > 0) require_all_staged(warehouse_, *staged);
      }
    }

    const TablePairs pairs = pairs_of(stream);
    const Differences found(warehouse_, pairs);
    Comparison comparison = found.summary(plan.id());
    if (has_pending(stream) && to_be_reloaded_.contains(stream) && is_keyed(plan.settings().mode))
      comparison = {.id = plan.id(), .pending = comparison.pending + comparison.differences()};
    out_.send(comparison.to_message());
    if (!repairs_ || comparison.differences() == 0) return;

    if (is_journal(plan) || (plan.user_table && plan.settings().mode == LoadMode::append)) {
      throw Error(
          ErrorKind::data,
          "its rows differ, but they are a record of what was appended, which a repair would "
          "falsify. Leave it out with --stream, or empty it with {}",
          command_for("reset", plan.id()));
    }
    differing_.insert(stream);
    if (!plan.user_table) repair(warehouse_, plan, read_.staged(stream), pairs, found, out_);
  }

  /// Foreign keys may tie them, so if one differs, all are loaded from the same read.
  void reload_users_tables() {
    if (std::ranges::none_of(
            differing_, [&](std::size_t stream) { return plans_[stream].user_table.has_value(); }))
      return;
    std::deque<StreamResult> results;
    UserTableLoad load(warehouse_);
    for (std::size_t stream = 0; stream < plans_.size(); ++stream) {
      LoadPlan& plan = plans_[stream];
      if (!plan.user_table || plan.settings().mode == LoadMode::append) continue;
      load.add(plan, read_.staged(stream).at(0).get(), true, results.emplace_back());
    }
    load.run();
  }

  void require_equal(std::size_t stream) {
    if (!differing_.contains(stream)) return;
    const TablePairs pairs = pairs_of(stream);
    if (Differences(warehouse_, pairs).summary({}).differences() == 0) return;
    throw Error(
        ErrorKind::data,
        "its tables would still differ after the repair, so nothing was changed. A trigger "
        "may alter its rows, or a key that is gone may have earlier versions, which a repair "
        "never deletes. Remove those with `culvert erase`, or start again with {}",
        command_for("reset", plans_[stream].id()));
  }

  const LoadRun::Context& context_;
  Warehouse& warehouse_;
  std::vector<LoadPlan>& plans_;
  Emitter& out_;
  bool repairs_;
  RecordIds ids_;
  Stager read_;
  std::optional<Stager> changes_;
  std::vector<Deviations> deviations_;
  std::set<std::size_t> to_be_reloaded_;  ///< The next sync will empty them, or read them again.
  std::set<std::size_t> differing_;
};

}  // namespace

void prepare_comparison(const LoadRun::Context& context) {
  for (LoadPlan& plan : context.plans) {
    in_stream(plan.id(),
              [&] { require_comparable(context.warehouse, plan, context.options.action); });
    if (context.options.action == RunAction::repair) continue;
    // Users may empty a raw table, so it is compared only where there is no other.
    for (TableLayout& table : plan.after.tables) {
      if (table.role == TableRole::raw && plan.settings().tables != TableSet::raw)
        table.in_use = false;
    }
  }
}

void run_comparison(const LoadRun::Context& context, MessageReader& input, Emitter& out) {
  CompareRun run(context, out);
  run.stage(input);
  run.finish();
}

}  // namespace culvert
