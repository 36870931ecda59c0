#include "orchestrator/run/history_entry.hpp"

#include "orchestrator/store/run_marks.hpp"

namespace culvert::orchestrator {

void HistoryEntry::warn_of(const Error& error) {
  warnings_.add(WarningCode::not_recorded,
                error.within("this run is not recorded in the history").what());
}

HistoryEntry::HistoryEntry(Pipeline& pipeline, const std::string& command)
    : home_(pipeline.home()), warnings_(pipeline.warnings()) {
  try {
    id_ = home_.store().begin_run(pipeline.connection().name, command,
                                  [&](std::int64_t id) { mark_ = mark_as_running(home_, id); });
  } catch (const Error& error) {
    warn_of(error);
  }
}

void HistoryEntry::end(const Json& result) {
  try {
    if (id_) home_.store().end_run(*id_, result);
  } catch (const Error& error) {
    warn_of(error);
  }
}

void HistoryEntry::drop(std::optional<std::int64_t> id) {
  try {
    if (id) home_.store().delete_run(*id);
  } catch (const Error& error) {
    warn_of(error);
  }
}

}  // namespace culvert::orchestrator
