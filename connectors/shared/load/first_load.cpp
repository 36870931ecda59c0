#include "connectors/shared/load/first_load.hpp"

#include "connectors/shared/load/key_index.hpp"

namespace culvert {
namespace {

class FirstLoad {
 public:
  FirstLoad(Warehouse& warehouse, Stager& stager, std::size_t stream, const LoadPlan& plan)
      : warehouse_(warehouse),
        dialect_(warehouse.dialect()),
        stager_(stager),
        staged_(stager.staged(stream)),
        plan_(plan),
        root_(static_cast<std::size_t>(find_table(plan.after.tables, TableRole::final) -
                                       plan.after.tables.data())) {}

  bool prepare(const std::optional<Cutoff>& cutoff) {
    if (!plan_.starts_empty || staged_[root_]->rows == 0) return false;
    const MergeSql sql(dialect_, plan_, staging_of(root_));
    return passes_queries(sql, cutoff) && complete_staging(sql);
  }

  void leave_to_merge() {
    for (std::size_t i = 0; i < staged_.size(); ++i) {
      if (!staged_[i] || !plan_.is_merged(plan_.after.tables[i])) continue;
      staged_[i]->table.adoptable = false;
    }
  }

 private:
  bool passes_queries(const MergeSql& sql, const std::optional<Cutoff>& cutoff) {
    const std::string gone = sql.select_gone(cutoff.has_value());
    // Where a unique index is built, that shows a repeated key at no cost.
    if (gone.empty() && is_indexed_now(root_)) return true;
    // For the settings that it brings, such as no time limit.
    const Transaction transaction(warehouse_);
    return (gone.empty() || warehouse_.query(gone, cutoff ? cutoff->position : SqlRow()).empty()) &&
           (is_indexed_now(root_) || warehouse_.query(sql.select_repeated_key(), {}).empty());
  }

  bool is_adoptable(std::size_t table) const {
    return staged_[table] && staged_[table]->table.adoptable &&
           (staged_[table]->rows > 0 || plan_.after.tables[table].role == TableRole::history);
  }

  bool is_indexed_now(std::size_t table) const {
    return is_adoptable(table) && needs_key_index(dialect_, plan_, plan_.after.tables[table]);
  }

  std::string staging_of(std::size_t table) const {
    return dialect_.staging_table(staged_[table]->table.name);
  }

  /// Returns false if a key turns out to repeat.
  bool complete_staging(const MergeSql& sql) {
    std::vector<std::size_t> tables{root_};
    for (std::size_t i = 0; i < staged_.size(); ++i) {
      if (i != root_) tables.push_back(i);
    }
    std::erase_if(tables, [&](std::size_t i) { return !is_adoptable(i); });

    std::vector<WriterPool::Task> tasks;
    for (const std::size_t i : tables) {
      tasks.emplace_back([&, i](BulkWriter& writer) { complete_table(writer, sql, i); });
    }
    try {
      stager_.run(tasks);
    } catch (const Error& error) {
      // Whatever else the database has refused, the merge will meet it again and report it.
      if (error.kind() != ErrorKind::data) throw;
      return false;
    }
    for (const std::size_t i : tables) {
      if (!is_indexed_now(i)) continue;
      warehouse_.analyze(staging_of(i),
                         dialect_.column_list(key_index_columns(dialect_, plan_.after.tables[i])));
    }
    return true;
  }

  void complete_table(BulkWriter& writer, const MergeSql& sql, std::size_t table) {
    const TableLayout& layout = plan_.after.tables[table];
    StagedTable& staged = *staged_[table];
    if (layout.role == TableRole::history) {
      writer.create(staged.table);
      staged.created = true;
      writer.execute(sql.insert_first_versions(staging_of(table)));
      staged.rows = staged_[root_]->rows;
    }
    if (is_indexed_now(table)) writer.execute(key_index_sql(dialect_, layout, staged.table.name));
  }

  Warehouse& warehouse_;
  const Dialect& dialect_;
  Stager& stager_;
  const StagedStream& staged_;
  const LoadPlan& plan_;
  std::size_t root_;
};

}  // namespace

bool prepare_first_load(Warehouse& warehouse, Stager& stager, std::size_t stream,
                        const LoadPlan& plan, const std::optional<Cutoff>& cutoff) {
  FirstLoad load(warehouse, stager, stream, plan);
  if (load.prepare(cutoff)) return true;
  load.leave_to_merge();
  return false;
}

}  // namespace culvert
