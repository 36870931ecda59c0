#include "orchestrator/run/division.hpp"

#include <algorithm>

#include "orchestrator/events/log.hpp"

namespace culvert::orchestrator {
namespace {

/// Airbyte's connectors keep the expiry date only of a token that they replace as they run.
bool may_replace_credentials(Connector& source) {
  return source.config().has_rotated() ||
         source.spec().dump().find("token_expiry") != std::string::npos;
}

/// Empty if nothing stands in the way.
std::string_view obstacle(Connector& source, const SyncPlan& plan, const SavedState& saved,
                          bool source_is_indivisible) {
  if (may_replace_credentials(source)) {
    return "it may replace its credentials as it runs, which would lock the others out";
  }
  // A tap reads a child stream only while it reads the parent, and keeps one state for both.
  if (source_is_indivisible || source.endpoint().protocol == Protocol::singer) {
    return "its streams depend on each other";
  }
  if (!plan.has_incremental_stream()) return "";
  const auto is_common = [&](const Checkpoint& each) { return is_common_state(plan, each); };
  if (std::ranges::any_of(saved.checkpoints(), is_common) ||
      std::ranges::any_of(plan.streams(), &ConfiguredStream::reads_log,
                          &PlannedStream::for_source)) {
    return "its streams share their state";
  }
  // Only a destination that stages its rows lets us try, and start again.
  if (saved.empty() && !plan.capabilities().state) {
    return "this first run must show whether its streams share their state";
  }
  return "";
}

}  // namespace

bool is_common_state(const SyncPlan& plan, const Checkpoint& checkpoint) {
  const auto stream = checkpoint.stream();
  return !stream || (!plan.find(*stream) && !plan.skips(*stream));
}

std::vector<Request> divide_read(Pipeline& pipeline, const SyncPlan& plan, const Request& whole,
                                 const SavedState& saved, bool source_is_indivisible) {
  const std::vector<ConfiguredStream>& streams = whole.catalog.streams;
  const auto count = std::min(static_cast<std::size_t>(whole.catalog.options.jobs), streams.size());
  Connector& source = pipeline.source();
  if (count < 2 || Capabilities::from_spec(source.spec()).jobs) return {whole};
  if (const auto reason = obstacle(source, plan, saved, source_is_indivisible); !reason.empty()) {
    log(LogLevel::info, fmt::format("the source runs as one process, because {}", reason));
    return {whole};
  }

  std::vector<Request> parts(count, {Verb::read, {.options = whole.catalog.options}});
  for (std::size_t i = 0; i < streams.size(); ++i) {
    parts[i % count].catalog.streams.push_back(streams[i]);
  }
  for (const auto& [stream, state] : whole.state.streams) {
    parts[plan.find(stream).value() % count].state.streams[stream] = state;
  }
  return parts;
}

}  // namespace culvert::orchestrator
