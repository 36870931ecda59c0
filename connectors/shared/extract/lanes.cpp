#include "connectors/shared/extract/lanes.hpp"

#include <algorithm>
#include <atomic>

#include "support/parallel.hpp"

namespace culvert::extract {
namespace {

/// More than one, so that a lane whose rows are few or narrow takes over from the others.
constexpr std::size_t slices_per_lane = 4;

/// Rows that share a key must keep their order, because the last of them counts.
bool may_repeat_keys(const ConfiguredStream& stream, const Table& table) {
  const auto is_in_key = [&](const std::string& column) {
    return std::ranges::count(stream.primary_key, FieldPath{column}) > 0;
  };
  return is_keyed(stream.load_mode()) &&
         (table.key.empty() || !std::ranges::all_of(table.key, is_in_key));
}

}  // namespace

Lanes::Lanes(Database& database, Emitter& out, const RunOptions& options)
    : main_{database, out}, commits_early_(options.commits_early) {
  if (options.jobs == 1) return;
  try {
    twins_ = database.open_twins(static_cast<std::size_t>(options.jobs - 1));
  } catch (const Error& error) {
    throw error.within(fmt::format("opening {} connections for `jobs`", options.jobs));
  }
  if (twins_.empty()) {
    out.log(LogLevel::info,
            "reading on one connection, because others cannot be given the same view of the "
            "database");
  }
}

std::vector<Slice> Lanes::slices(const ConfiguredStream& stream, const Table& table) {
  if (twins_.empty() || may_repeat_keys(stream, table)) return {};
  const std::size_t lanes = twins_.size() + 1;
  std::vector<Slice> slices = main_.database.slices(table, lanes * slices_per_lane);
  if (slices.size() < lanes) slices.clear();
  return slices;
}

void Lanes::run(std::size_t count, const std::function<void(std::size_t, const Lane&)>& read) {
  if (twins_.empty()) {
    for (std::size_t task = 0; task < count; ++task) read(task, main_);
    return;
  }
  std::atomic<bool> stop = false;
  std::vector<Emitter> outputs;
  while (outputs.size() <= twins_.size()) outputs.push_back(main_.out.fork(stop));
  const auto join = [&] {
    for (Emitter& output : outputs) main_.out.join(output);
  };
  try {
    run_in_parallel(
        count, outputs.size(),
        [&](std::size_t task, std::size_t lane) {
          read(task, {lane == 0 ? main_.database : *twins_[lane - 1], outputs[lane]});
        },
        [&] { stop = true; });
  } catch (const Error&) {
    join();
    throw;
  }
  join();
}

}  // namespace culvert::extract
