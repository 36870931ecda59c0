#include "protocol/decision.hpp"

namespace culvert {

Decision decide(const StoredStream& stored, const WantedStream& wanted) {
  using Action = Decision::Action;
  using Rows = StoredStream::Rows;
  const LoadSettings& next = wanted.settings;

  // A sample may replace only what one overwrite brings back, and a backfill nothing.
  const bool overwrites = next.mode == LoadMode::replace;
  if (wanted.partial && (stored.rows == Rows::accumulated
                             ? overwrites
                             : stored.rows == Rows::overwritten && is_keyed(next.mode))) {
    return {Action::refuse, std::string(partial_read_conflict)};
  }

  // To truncate is another orchestrator's way to say "reset, then sync".
  const bool resets = wanted.truncates && !wanted.culvert_runs;
  if (stored.rows == Rows::accumulated && stored.settings && !resets) {
    std::string conflict = stored.settings->conflict_with(next, wanted.rereads);
    if (!conflict.empty()) {
      return {Action::refuse, std::move(conflict),
              stored.settings->conflict_with(next, true).empty()};
    }
  }

  if (stored.rows == Rows::overwritten && next.mode != LoadMode::replace) {
    // Such rows have no keys and match no state, so only a full append can add to them.
    const bool needs_own_rows = is_keyed(next.mode) || (next.incremental && wanted.culvert_runs);
    if (needs_own_rows || wanted.truncates || stored.choice.derivation.is_sample)
      return {Action::rebuild};
  }
  if (next.mode == LoadMode::replace || wanted.truncates) {
    return {stored.table_lost ? Action::rebuild : Action::replace};
  }
  return {stored.table_lost ? Action::restart : Action::keep,
          stored.rows == Rows::none ? "" : stored.choice.conflict_with(next.choice)};
}

}  // namespace culvert
