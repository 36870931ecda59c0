#include "connectors/shared/extract/incremental_read.hpp"

#include <algorithm>
#include <array>

#include "connectors/shared/extract/continuity.hpp"
#include "connectors/shared/extract/cursor.hpp"
#include "connectors/shared/extract/read.hpp"

namespace culvert::extract {
namespace {

/// Often enough for `commit_every`, and seldom enough to cost nothing.
constexpr std::int64_t rows_between_checkpoints = 10'000;

/// The destination sees only the JSON type, which `char(5)` and `text` share.
void require_same_keys(const ConfiguredStream& stream, const Table& table, const Ties& saved) {
  for (const FieldPath& path : stream.primary_key) {
    const SourceColumn* column = path.empty() ? nullptr : table.column(path[0]);
    if (column == nullptr || column->inferred) continue;
    const std::string before = saved.sql_type_of(column->name);
    if (before.empty() || before == column->sql_type) continue;
    if (table.has_plain_text(before) && table.has_plain_text(column->sql_type)) continue;
    throw Error(ErrorKind::configuration,
                "its key '{}' changed from {} to {}, so new rows cannot be matched with those "
                "already sent. Run {}",
                column->name, before, column->sql_type, command_for("reset", stream.id()));
  }
}

class IncrementalRead {
 public:
  IncrementalRead(Database& database, const ConfiguredStream& stream, const Table& table,
                  const Json& state, Emitter& out)
      : database_(database),
        stream_(stream),
        table_(table),
        out_(out),
        keyed_(is_keyed(stream.load_mode())),
        cursor_(stream, table),
        writer_(out, table.id),
        saved_(cursor_.load(state).value_or(CursorPosition())),
        position_{.ties = Ties::none(table, database.horizon(table))},
        continuity_(stream, table, database, state, out) {}

  void run(const SlicedRead& read_slices) {
    if (keyed_) require_same_keys(stream_, table_, saved_.ties);
    position_.value = saved_.value;
    if (const std::string& doubt = cursor_.column().doubt_as_cursor; !doubt.empty()) {
      warn(WarningCode::text_cursor, doubt);
    }
    continuity_.check_columns(
        saved_.ties, [&](const SourceColumn& column) { return has_covered_row(column.name); },
        [&] { return has_gone_back(); });
    if (saved_.value) {
      warn_of_null_cursors();
      read_lookback();
    } else {
      send_estimate(table_, out_);
    }
    if (saved_.value || cursor_.column().nullable) read_ties(saved_.ties);
    if (saved_.value) continuity_.check_source(found_sent_row_);
    read_later_rows(
        *(read_slices ? scan_after_slices(read_slices) : scan(CursorRange::Kind::after)));
    warn_of_regress();
    checkpoint();
  }

 private:
  std::unique_ptr<Rows> scan(CursorRange::Kind kind, std::string lower = {}) {
    const CursorRange range{cursor_.column(), kind, position_.value, std::move(lower)};
    return database_.scan(table_, &range, {});
  }

  bool has_covered_row(const std::string& filled_column) {
    const CursorRange range{cursor_.column(), CursorRange::Kind::covered, saved_.value, "",
                            filled_column};
    return database_.scan(table_, &range, {})->next();
  }

  bool has_gone_back() {
    if (!saved_.value || scan(CursorRange::Kind::at)->next()) return false;
    return !scan(CursorRange::Kind::after)->next();
  }

  void warn_of_regress() {
    if (reached_saved_value_ || !saved_.value || !has_covered_row("")) return;
    warn(WarningCode::cursor_regressed,
         fmt::format("every row's '{}' is below the saved {}. Either the latest rows were deleted, "
                     "or the table was restored or is another; then its new rows are missed, and "
                     "{} loads them",
                     cursor_.column().name, abbreviated(*saved_.value),
                     command_for("reset", table_.id)));
  }

  void warn_of_null_cursors() {
    if (!cursor_.column().nullable) return;
    const std::int64_t count = database_.count_nulls(table_, cursor_.column());
    if (count == 0) return;
    warn(WarningCode::null_cursor,
         fmt::format("the cursor '{}' is NULL in {} {}. Only the first read loads such rows; give "
                     "them a value so that later reads see them",
                     cursor_.column().name, count, count == 1 ? "row" : "rows"));
  }

  void read_lookback() {
    if (auto lower = cursor_.look_back_from(*position_.value)) {
      write_rows(*scan(CursorRange::Kind::behind, std::move(*lower)), writer_);
    }
  }

  void visit_ties(const TieFilter::Visitor& visit) {
    std::string record;
    for (const auto rows = scan(CursorRange::Kind::at); rows->next(); record.clear()) {
      rows->append_record(record);
      visit(record, rows->arrival());
    }
  }

  void read_ties(const Ties& saved) {
    TieFilter filter(saved, position_.ties, [&](const auto& visit) { visit_ties(visit); });
    // A keyed destination ignores a row that it already has.
    const bool send_all = keyed_ && filter.accuracy() != TieFilter::Accuracy::exact;
    if (!keyed_) require_accuracy(filter.accuracy());
    visit_ties([&](std::string_view record, std::int64_t arrival) {
      position_.ties.add(record, arrival);
      const bool is_new = filter.is_new(record, arrival);
      reached_saved_value_ = true;
      found_sent_row_ = found_sent_row_ || !is_new;
      if (!send_all && !is_new) return;
      writer_.begin() += record;
      writer_.end();
    });
  }

  void require_accuracy(TieFilter::Accuracy accuracy) {
    const std::string value = abbreviated(position_.value.value_or("NULL"));
    if (accuracy == TieFilter::Accuracy::columns_changed) {
      warn(WarningCode::uncertain_ties,
           fmt::format("a column was removed or changed its type, so rows whose cursor is {} "
                       "cannot be compared with those already sent. Check them in the destination",
                       value));
    } else if (accuracy == TieFilter::Accuracy::unknown) {
      throw Error(ErrorKind::data,
                  "the rows whose cursor is {} have changed too much to tell which are new. To "
                  "append them all again, remove \"ties\" from the state with `culvert state set`. "
                  "A finer cursor or a keyed write mode avoids this",
                  value);
    }
  }

  /// The rows at the highest value are left for the caller, because the state must list them.
  std::unique_ptr<Rows> scan_after_slices(const SlicedRead& read_slices) {
    CursorRange range{cursor_.column(), CursorRange::Kind::before};
    for (const auto last = scan(CursorRange::Kind::last); last->next();) {
      cursor_.spell(range.value.emplace(), last->cursor());
    }
    if (!range.value) return scan(CursorRange::Kind::after);
    read_slices(&range);
    range.kind = CursorRange::Kind::from;
    return database_.scan(table_, &range, {});
  }

  void read_later_rows(Rows& rows) {
    std::string value;
    SqlValue last_key;
    std::int64_t uncovered = 0;
    PendingTies pending(position_.ties);
    for (; rows.next(); ++uncovered) {
      reached_saved_value_ = true;
      cursor_.spell(value, rows.cursor());
      const std::optional<std::string_view> key = rows.collation_key();
      if (key ? key != last_key : value != position_.value) {
        last_key = key;
        if (keyed_ && position_.value && !key) cursor_.require_byte_order(*position_.value, value);
        // Only here are all the rows at the previous value behind us.
        if (uncovered >= rows_between_checkpoints) {
          pending.settle();
          checkpoint();
          uncovered = 0;
        }
        position_.value = value;
        pending.clear();
      }
      std::string& line = writer_.begin();
      const std::size_t start = line.size();
      rows.append_record(line);
      pending.add(std::string_view(line).substr(start), rows.arrival());
      writer_.end();
    }
    pending.settle();
  }

  void checkpoint() {
    Json state = cursor_.save(position_);
    continuity_.add_to(state);
    out_.checkpoint(table_.id, std::move(state));
  }

  void warn(WarningCode code, std::string_view text) {
    out_.warn(Warning::about(table_.id, code, text));
  }

  Database& database_;
  const ConfiguredStream& stream_;
  const Table& table_;
  Emitter& out_;
  bool keyed_;
  Cursor cursor_;
  RecordWriter writer_;
  CursorPosition saved_;
  CursorPosition position_;
  Continuity continuity_;
  bool reached_saved_value_ = false;  ///< Some row is at the saved value, or above it.
  bool found_sent_row_ = false;
};

}  // namespace

bool can_read_in_slices(const ConfiguredStream& stream, const Table& table, const Json& state) {
  const Cursor cursor(stream, table);
  // Only rows in order show whether a collation agrees with the order of versions.
  if (is_keyed(stream.load_mode()) && cursor.column().type == ValueType::text) return false;
  return !cursor.load(state).value_or(CursorPosition()).value;
}

void read_incrementally(Database& database, const ConfiguredStream& stream, const Table& table,
                        const Json& state, Emitter& out, const SlicedRead& read_slices) {
  IncrementalRead(database, stream, table, state, out).run(read_slices);
}

}  // namespace culvert::extract
