#include "orchestrator/run/history_entry.hpp"

#include "orchestrator/terminal/log.hpp"

namespace culvert::orchestrator {
namespace {

void warn_of(const Error& error) {
  log(LogLevel::warning, error.within("this run is not recorded in the history").what());
}

}  // namespace

HistoryEntry::HistoryEntry(Pipeline& pipeline, const std::string& command)
    : home_(pipeline.home()) {
  try {
    id_ = home_.store().begin_run(pipeline.connection().name, command);
  } catch (const Error& error) {
    warn_of(error);
  }
}

void HistoryEntry::end(const RunReport& report) {
  try {
    if (id_) home_.store().end_run(*id_, report.to_json());
  } catch (const Error& error) {
    warn_of(error);
  }
}

}  // namespace culvert::orchestrator
