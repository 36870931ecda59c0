#include "connectors/shared/load/stager.hpp"

#include <malloc.h>

#include "support/digest.hpp"

namespace culvert {
namespace {

/// Large enough that changing tables costs little, and small enough to stay in the CPU's cache.
constexpr std::size_t batch_bytes = std::size_t{256} << 10;
/// Over all tables. With a thousand of them, each write still carries dozens of rows.
constexpr std::size_t max_waiting_bytes = std::size_t{12} << 20;

/// By default glibc gives a written batch's memory back to the kernel, which clears it again for
/// the next one. Only what a huge record took should go back.
void keep_freed_batches() {
#if defined(__GLIBC__)
  mallopt(M_MMAP_THRESHOLD, 4 * batch_bytes);
  mallopt(M_TRIM_THRESHOLD, max_waiting_bytes);
#endif
}

std::string random_tag() {
  std::string tag = random_bytes(3);
  for (char& c : tag) c = static_cast<char>('a' + static_cast<unsigned char>(c) % 26);
  return tag;
}

bool takes_records(const TableLayout& table) {
  return table.in_use && table.role != TableRole::history && table.role != TableRole::deleted;
}

/// Whether the table will hold just what is staged for it.
bool is_new_and_unmerged(const LoadPlan& plan, const TableLayout& table) {
  const LoadMode mode = plan.settings().mode;
  return find_table(plan.before.tables, table.role, table.path) == nullptr &&
         (!is_keyed(mode) || (table.role == TableRole::raw && keeps_history(mode)));
}

}  // namespace

Stager::Stager(Warehouse& warehouse, const std::vector<LoadPlan>& plans, bool tolerant)
    : warehouse_(warehouse),
      plans_(plans),
      tolerant_(tolerant),
      waiting_bytes_(plans.size()),
      writers_(warehouse.writer_count()) {
  keep_freed_batches();
  const std::string prefix = fmt::format("{}{}_", staging_prefix, random_tag());
  const std::size_t max_name_bytes = warehouse.dialect().traits().max_name_bytes;
  for (const LoadPlan& plan : plans) {
    StagedStream& stream = streams_.emplace_back();
    for (const TableLayout& table : plan.after.tables) {
      std::unique_ptr<StagedTable>& staged = stream.emplace_back();
      if (!takes_records(table)) continue;
      staged = std::make_unique<StagedTable>();
      staged->table = {
          {table.name.schema, shortened(prefix + table.name.name, max_name_bytes)},
          table.columns,
          warehouse.dialect().sql_traits().adopts_staging && is_new_and_unmerged(plan, table)};
    }
  }
}

Stager::~Stager() {
  writers_.clear();
  for (std::size_t stream = 0; stream < streams_.size(); ++stream) discard(stream);
}

std::vector<RowBatch*> Stager::batches(std::size_t stream) {
  std::vector<RowBatch*> result;
  for (const auto& staged : streams_[stream]) result.push_back(staged ? &staged->batch : nullptr);
  return result;
}

void Stager::rows_added(std::size_t stream) {
  std::size_t waiting = 0;
  for (std::size_t table = 0; table < streams_[stream].size(); ++table) {
    const auto& staged = streams_[stream][table];
    if (!staged) continue;
    if (staged->batch.bytes() >= batch_bytes) submit(stream, table);
    waiting += staged->batch.bytes();
  }
  total_waiting_bytes_ += waiting - std::exchange(waiting_bytes_[stream], waiting);
  if (total_waiting_bytes_ <= max_waiting_bytes) return;
  for (std::size_t each = 0; each < streams_.size(); ++each) submit_all(each);
}

void Stager::submit(std::size_t stream, std::size_t table) {
  // Raw JSON costs a database more than all typed tables, so it gets a connection of its own.
  const bool is_raw = plans_[stream].after.tables[table].role == TableRole::raw;
  const std::size_t number = is_raw ? writers_.size() - 1 : 0;
  if (!writers_[number]) {
    writers_[number] = std::make_unique<WriterThread>(warehouse_.bulk_writer(number), tolerant_);
  }
  writers_[number]->submit(*streams_[stream][table]);
}

void Stager::submit_all(std::size_t stream) {
  for (std::size_t table = 0; table < streams_[stream].size(); ++table) {
    const auto& staged = streams_[stream][table];
    if (staged && staged->batch.rows() > 0) submit(stream, table);
  }
  total_waiting_bytes_ -= std::exchange(waiting_bytes_[stream], 0);
}

void Stager::flush(const std::vector<std::size_t>& streams) {
  for (const std::size_t stream : streams) submit_all(stream);
  for (const auto& writer : writers_) {
    if (writer) writer->drain();
  }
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
