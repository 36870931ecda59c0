#include "connectors/shared/load/compare/repair.hpp"

#include "connectors/shared/load/merge_sql.hpp"
#include "connectors/shared/load/retention.hpp"
#include "connectors/shared/load/work_table.hpp"
#include "protocol/temporal.hpp"

namespace culvert {
namespace {

class Repair {
 public:
  Repair(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& read,
         const TablePairs& pairs, const Differences& found)
      : warehouse_(warehouse),
        dialect_(warehouse.dialect()),
        plan_(plan),
        settings_(plan.settings()),
        read_(read),
        pairs_(pairs),
        found_(found),
        root_(plan.after.tables[pairs.root_index]),
        table_(dialect_.table(root_.name)),
        staging_(pairs.root.read.from),
        history_(keeps_history(settings_.mode) ? find_table(plan.after.tables, TableRole::history)
                                               : nullptr) {}

  void run() {
    require_nothing_lost();
    choose_incoming();
    if (!staging_.empty() && settings_.follows_log()) place_in_log();
    if (history_ != nullptr) mend_history();
    delete_wrong_rows();
    delete_orphans();
    for (std::size_t i = 0; i < read_.size(); ++i) insert_incoming(i);
  }

  bool has_changed_values() {
    return !staging_.empty() && root_.column(Part::meta) != nullptr &&
           finds(fmt::format("FROM {} WHERE {} AND _airbyte_meta IS NOT NULL", staging_,
                             is_incoming()));
  }

 private:
  void execute(const std::string& sql, const SqlRow& parameters = {}) {
    warehouse_.execute(sql, parameters);
  }
  bool finds(const std::string& from) {
    return !warehouse_.query("SELECT 1 " + from + " LIMIT 1", {}).empty();
  }
  void delete_where(const std::string& table, const std::string& condition) {
    execute(dialect_.delete_from(table) + " WHERE " + condition);
  }

  std::string is_among(const ComparedRows& rows, const std::string& identities) const {
    return fmt::format("{} IN ({})", pairs_.identity(dialect_, rows), identities);
  }
  std::string is_incoming() const {
    return fmt::format("_airbyte_ab_id IN (SELECT ab_id FROM {})", incoming_);
  }
  std::string is_unlike_incoming(const ComparedRows& rows) const {
    return dialect_.is_absent(dialect_.digest(rows.values),
                              "SELECT unique_key AS _airbyte_value FROM " + incoming_);
  }

  /// In some streams a row that the source lacks may be right, and could never be read again.
  void require_nothing_lost() {
    const bool is_inbox = plan_.stream->stream.hints.is_inbox;
    const bool hides_versions = settings_.mode == LoadMode::append && pairs_.key.empty();
    if (!settings_.incremental || !(is_inbox || hides_versions)) return;
    std::string lacking = "extra > 0 AND unique_key IS NOT NULL";
    if (!staging_.empty()) {
      lacking += " AND " + dialect_.is_absent(
                               "unique_key",
                               fmt::format("SELECT {} AS _airbyte_value FROM {}",
                                           pairs_.identity(dialect_, pairs_.root.read), staging_));
    }
    if (!finds("FROM (" + found_.select_identities(lacking) + ") AS lacking")) return;
    throw Error(ErrorKind::data,
                "it has rows that the source lacks. They may {}, so a repair does not delete them. "
                "Leave it out with --stream, or remove them with `culvert erase`",
                is_inbox ? "come from files that were moved away"
                         : "be earlier versions, which only a `key:` could tell");
  }

  void choose_incoming() {
    incoming_ = make_work_table(warehouse_, "_airbyte_incoming");
    if (staging_.empty()) return;
    const ComparedRows& read = pairs_.root.read;
    execute(fmt::format("INSERT INTO {} SELECT {}, _airbyte_ab_id FROM {} WHERE {} = 1 AND {}",
                        incoming_, dialect_.digest(read.values), staging_, read.counts,
                        is_among(read, found_.select_identities())));
    warehouse_.analyze(incoming_, "unique_key, ab_id");
  }

  /// A full read has no place in the log. These keys have not changed since the saved state, so the
  /// latest stored position puts them after their old versions, and before all that are to come.
  void place_in_log() {
    std::vector<std::string> order;
    for (const FieldPath& field : settings_.position)
      order.push_back(dialect_.falling(dialect_.comparable(*root_.column_for(field))));
    const auto assign = [&](const Column& column, const std::string& value,
                            const SqlRow& parameters) {
      execute(dialect_.update(staging_, dialect_.quote(column.name) + " = " + value, "") +
                  " WHERE " + is_incoming(),
              parameters);
    };
    const Column* const time = root_.column_for(settings_.cursor);
    if (time != nullptr && time->field[0].starts_with(cdc_prefix) &&
        (has_date(time->type.kind) || time->type.kind == ValueType::text)) {
      assign(*time, dialect_.parameter(1, *time), {spell_time(now_millis_, time->type.kind)});
    }
    for (const FieldPath& field : settings_.position) {
      const Column& column = *root_.column_for(field);
      assign(column,
             fmt::format(
                 "(SELECT {} FROM {} AS latest ORDER BY {} LIMIT 1)", dialect_.quote(column.name),
                 history_ != nullptr ? dialect_.table(history_->name) : table_, join(order, ", ")),
             {});
    }
  }

  /// An active version that has the right values stays, even if the final table's row was wrong.
  void mend_history() {
    const std::string history = dialect_.table(history_->name);
    const MergeSql merge(dialect_, plan_, staging_);
    const auto end_versions = [&](const std::string& end, const std::string& joined) {
      return dialect_.update(history, "_airbyte_end_at = " + end + ", _airbyte_active_row = 0",
                             joined) +
             " WHERE _airbyte_active_row = 1 AND ";
    };
    if (!staging_.empty()) {
      if (!settings_.position.empty() && !settings_.follows_log()) require_no_later_version();
      const std::string successors = fmt::format(
          R"((
          SELECT _airbyte_unique_key AS _airbyte_key, {} AS _airbyte_start, {} AS _airbyte_digest
          FROM {} AS s WHERE {}) AS successors)",
          merge.staged_start(), dialect_.digest(pairs_.root.read.values), staging_, is_incoming());
      execute(end_versions("_airbyte_start", successors) +
              "_airbyte_unique_key = _airbyte_key AND _airbyte_digest <> " +
              dialect_.digest(pairs_.versions.values));
    }
    execute(end_versions(dialect_.parameter(1, *history_->column(Part::end_at)), "") +
                is_among(pairs_.versions, found_.select_identities()) + " AND " +
                is_unlike_incoming(pairs_.versions),
            {end_of_gone_keys()});
    if (staging_.empty()) return;
    const std::string active_keys = fmt::format(R"(
        SELECT _airbyte_unique_key AS _airbyte_value FROM {}
        WHERE _airbyte_active_row = 1 AND _airbyte_unique_key IS NOT NULL)",
                                                history);
    execute(merge.insert_first_versions(history) + " WHERE " + is_incoming() + " AND " +
            dialect_.is_absent("_airbyte_unique_key", active_keys));
  }

  /// Merges take a key's active version for its last, so a new one must not come before another.
  void require_no_later_version() {
    const std::string placed = "SELECT _airbyte_unique_key, " +
                               dialect_.comparable(*root_.column_for(settings_.position[0])) +
                               " AS place FROM ";
    if (!finds(fmt::format(R"(
        FROM ({0}{1} WHERE {2}) AS s JOIN ({0}{3}) AS h ON h._airbyte_unique_key = s._airbyte_unique_key
        WHERE h.place > s.place OR (s.place IS NULL AND h.place IS NOT NULL))",
                           placed, staging_, is_incoming(), dialect_.table(history_->name))))
      return;
    throw Error(ErrorKind::data,
                "its history has a later '{}' for a key than the source has, so the source's row "
                "cannot follow it. "
                "If the source was restored or replaced, run {}. Otherwise give that row a new "
                "'{}' in the source, and sync",
                join(settings_.position[0], "."), command_for("reset", plan_.id()),
                join(settings_.position[0], "."));
  }

  /// Where versions start at a cursor that is no time, its highest value stands for now.
  SqlValue end_of_gone_keys() {
    const Column& start = *history_->column(Part::start_at);
    if (has_date(start.type.kind)) return spell_time(now_millis_, start.type.kind);
    const std::vector<SqlRow> highest = warehouse_.query(
        fmt::format("SELECT {} FROM {} ORDER BY {} LIMIT 1",
                    dialect_.spelt(dialect_.quote(start.name), start),
                    dialect_.table(history_->name), dialect_.falling(dialect_.comparable(start))),
        {});
    return highest.empty() ? SqlValue() : highest[0][0];
  }

  void delete_wrong_rows() {
    const ComparedRows& stored = pairs_.root.stored;
    std::string wrong = is_among(stored, found_.select_identities());
    if (settings_.soft_deletes) {
      const Column& mark = *root_.column_for({std::string(cdc_deleted_at)});
      execute(dialect_.update(table_,
                              dialect_.quote(mark.name) + " = " + dialect_.parameter(1, mark), "") +
                  fmt::format(" WHERE {} = 1 AND {}", stored.counts, wrong),
              {spell_time(now_millis_, mark.type.kind)});
      wrong = is_among(stored, found_.select_identities("missing + different > 0"));
    }
    if (stored.is_spare != "0") {
      // Earlier versions stay, unless they are about to be inserted again.
      const std::string earlier =
          select_ids(fmt::format("(SELECT * FROM {} WHERE {} = 1 AND {}) AS earlier", stored.from,
                                 stored.is_spare, is_unlike_incoming(stored)));
      wrong += " AND " + dialect_.is_absent("_airbyte_ab_id", earlier);
    }
    delete_where(table_, wrong);

    // A row whose key was edited still has the old key's hash, and a deleted key its entry.
    for (const TableLayout& table : plan_.after.tables) {
      if (staging_.empty() || table.column(Part::unique_key) == nullptr ||
          !plan_.mirrors_final(table))
        continue;
      delete_where(
          dialect_.table(table.name),
          fmt::format("_airbyte_unique_key IN (SELECT _airbyte_unique_key FROM {} WHERE {})",
                      staging_, is_incoming()));
    }
  }

  void delete_orphans() {
    const bool overwrites =
        settings_.mode == LoadMode::replace || settings_.mode == LoadMode::upsert;
    for (const TableLayout& table : plan_.after.tables) {
      const bool follows_root =
          table.role == TableRole::child || (table.role == TableRole::raw && overwrites);
      if (&table == &root_ || !follows_root) continue;
      delete_where(dialect_.table(table.name),
                   dialect_.is_absent("_airbyte_ab_id", select_ids(table_)));
    }
  }

  void insert_incoming(std::size_t index) {
    const std::string staging = staging_name(dialect_, read_[index]);
    if (staging.empty()) return;
    const TableLayout& table = plan_.after.tables[index];
    execute(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2} WHERE {3}",
                        dialect_.table(table.name), dialect_.column_list(table.columns), staging,
                        is_incoming()));
  }

  Warehouse& warehouse_;
  const Dialect& dialect_;
  const LoadPlan& plan_;
  const LoadSettings& settings_;
  const StagedStream& read_;
  const TablePairs& pairs_;
  const Differences& found_;
  const TableLayout& root_;
  std::string table_;
  std::string staging_;         ///< Of the root; empty if the source has no rows.
  const TableLayout* history_;  ///< Null if the mode keeps none.
  std::string incoming_;  ///< The read records that go in, each with the digest of its values.
  std::int64_t now_millis_ = epoch_millis_now();
};

}  // namespace

void repair(Warehouse& warehouse, const LoadPlan& plan, const StagedStream& read,
            const TablePairs& pairs, const Differences& found, Emitter& out) {
  Repair repair(warehouse, plan, read, pairs, found);
  repair.run();
  if (!repair.has_changed_values()) return;
  out.warn(Warning::about(plan.id(), WarningCode::changed_values,
                          "some values of the repaired rows could not be stored as they were. The "
                          "column _airbyte_meta says how, and keeps the originals"));
}

}  // namespace culvert
