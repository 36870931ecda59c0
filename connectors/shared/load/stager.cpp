#include "connectors/shared/load/stager.hpp"

#include <malloc.h>

#include "support/digest.hpp"

namespace culvert {
namespace {

/// Large enough that changing tables costs little, and small enough to stay in the CPU's cache.
constexpr std::size_t batch_bytes = std::size_t{128} << 10;
/// Over all tables. With a thousand of them, each write still carries dozens of rows.
constexpr std::size_t max_waiting_bytes = std::size_t{12} << 20;

/// By default glibc gives a written batch's memory back to the kernel, which clears it again for
/// the next one. Only what a huge record took should go back.
void keep_freed_batches() {
#if defined(__GLIBC__)
  mallopt(M_MMAP_THRESHOLD, 8 * batch_bytes);
  mallopt(M_TRIM_THRESHOLD, max_waiting_bytes);
#endif
}

std::string random_tag() {
  std::string tag = random_bytes(3);
  for (char& c : tag) c = static_cast<char>('a' + static_cast<unsigned char>(c) % 26);
  return tag;
}

bool is_shared(const TableLayout& table, SqlTraits::Writers writers, int jobs) {
  using Writers = SqlTraits::Writers;
  return writers == Writers::two ||
         (writers == Writers::two_for_raw && (jobs > 1 || table.role == TableRole::raw));
}

}  // namespace

Stager::Stager(Warehouse& warehouse, const std::vector<LoadPlan>& plans, const RunOptions& options)
    : warehouse_(warehouse), waiting_bytes_(plans.size()) {
  keep_freed_batches();
  const SqlTraits& traits = warehouse.dialect().sql_traits();
  writers_.emplace(warehouse, options);
  const std::string prefix = fmt::format("{}{}_", staging_prefix, random_tag());
  const std::size_t max_name_bytes = warehouse.dialect().traits().max_name_bytes;
  for (const LoadPlan& plan : plans) {
    StagedStream& stream = streams_.emplace_back();
    for (const TableLayout& table : plan.after.tables) {
      std::unique_ptr<StagedTable>& staged = stream.emplace_back();
      if (!table.in_use) continue;
      const bool is_new = find_table(plan.before.tables, table.role, table.path) == nullptr;
      // The user need not let us create tables beside their own.
      const TableName name =
          table.is_users
              ? TableName{home_schema(warehouse), fmt::format("{}{}", prefix, streams_.size())}
              : TableName{table.name.schema, shortened(prefix + table.name.name, max_name_bytes)};
      staged = std::make_unique<StagedTable>();
      staged->table = {
          name, table.columns,
          traits.adopts_staging && is_new && !table.is_users && !compares(options.action)};
      staged->shared = is_shared(table, traits.writers, options.jobs);
    }
  }
}

Stager::~Stager() {
  writers_.reset();
  for (std::size_t stream = 0; stream < streams_.size(); ++stream) discard(stream);
}

void Stager::add(std::size_t stream, std::vector<RowBatch> batches) {
  std::size_t waiting = 0;
  for (std::size_t table = 0; table < batches.size(); ++table) {
    const auto& staged = streams_[stream][table];
    if (!staged) continue;
    staged->batch.append(std::move(batches[table]));
    if (staged->batch.bytes() >= batch_bytes) writers_->submit(*staged);
    waiting += staged->batch.bytes();
  }
  total_waiting_bytes_ += waiting - std::exchange(waiting_bytes_[stream], waiting);
  if (total_waiting_bytes_ <= max_waiting_bytes) return;
  for (std::size_t each = 0; each < streams_.size(); ++each) submit_all(each);
}

void Stager::submit_all(std::size_t stream) {
  for (const auto& staged : streams_[stream]) {
    if (staged && staged->batch.rows() > 0) writers_->submit(*staged);
  }
  total_waiting_bytes_ -= std::exchange(waiting_bytes_[stream], 0);
}

void Stager::flush(const std::vector<std::size_t>& streams) {
  for (const std::size_t stream : streams) submit_all(stream);
  writers_->drain();
}

void Stager::discard(std::size_t stream) noexcept {
  for (const auto& staged : streams_[stream]) {
    if (!staged) continue;
    staged->rows = 0;
    staged->table.adoptable = false;
    if (!staged->created) continue;
    try {
      warehouse_.drop_staging(staged->table.name);
    } catch (const std::exception&) {
      // The next run removes it. More rows of this one would fail to create it, not join the old.
    }
    staged->created = false;
  }
}

void Stager::abandon(std::size_t stream) {
  for (const auto& staged : streams_[stream]) {
    if (staged) staged->batch = {};
  }
  total_waiting_bytes_ -= std::exchange(waiting_bytes_[stream], 0);
}

}  // namespace culvert
