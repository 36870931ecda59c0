#include "connectors/shared/load/erase/field_erasure.hpp"

#include <algorithm>
#include <numeric>

#include "connectors/shared/load/erase/row_spool.hpp"
#include "connectors/shared/load/erase/stored_record.hpp"
#include "connectors/shared/normalize/cast.hpp"
#include "connectors/shared/normalize/names.hpp"
#include "protocol/json_walk.hpp"

namespace culvert {
namespace {

using Paths = std::vector<FieldPath>;

/// What is left of the paths that pass through `start`. One that ends there, or above, is empty.
Paths below(const Paths& paths, const FieldPath& start) {
  Paths rest;
  for (const FieldPath& path : paths) {
    if (is_within(start, path)) return {FieldPath()};
    if (is_within(path, start)) rest.emplace_back(path.begin() + std::ssize(start), path.end());
  }
  return rest;
}

bool is_erased_whole(const Paths& rest) { return !rest.empty() && rest[0].empty(); }

/// Returns whether it has left anything out.
bool append_without(std::string& out, const JsonSlice& value, const Paths& paths) {
  bool found = false;
  if (paths.empty() || value.kind < JsonKind::array) {
    out += value.text;
  } else if (value.kind == JsonKind::array) {
    append_array(value, out,
                 [&](const JsonSlice& item) { found |= append_without(out, item, paths); });
  } else {
    std::string scratch;
    out += '{';
    for_each_member(value, [&](const JsonMember& member) {
      const Paths rest = below(paths, {std::string(member.key.value(scratch))});
      found |= is_erased_whole(rest);
      if (is_erased_whole(rest)) return;
      out.append(out.back() == '{' ? "" : ",").append(member.key.text) += ':';
      found |= append_without(out, member.value, rest);
    });
    out += '}';
  }
  return found;
}

/// Returns whether `json` had any of the paths. A text that is no JSON has none.
bool strip(std::string& json, const Paths& paths) {
  if (paths.empty()) return false;
  std::string stripped;
  try {
    if (!append_without(stripped, scan_json(json), paths)) return false;
  } catch (const Error&) {
    return false;
  }
  json = std::move(stripped);
  return true;
}

/// Rewrites one table.
class TableErasure {
 public:
  TableErasure(Warehouse& warehouse, const TableLayout& before, const TableLayout& after,
               Paths paths)
      : warehouse_(warehouse),
        dialect_(warehouse.dialect()),
        before_(before),
        after_(after),
        paths_(std::move(paths)),
        caster_(dialect_.traits().values) {
    for (const Column& column : before.columns) {
      if (column.part == Part::field) fields_.push_back(column);
      const Paths rest = column.part == Part::field ? below(paths_, column.field) : Paths();
      const bool may_hold_it =
          !rest.empty() && !is_erased_whole(rest) &&
          (column.type.kind == ValueType::json || column.type == LogicalType());
      if (may_hold_it || column.part == Part::data || column.part == Part::meta ||
          column.part == Part::hash)
        rewritten_.push_back(column);
    }
  }

  /// Also gives `children` their parents' new hashes. Returns the number of rows that held a field.
  std::int64_t run(const std::vector<const TableLayout*>& children) {
    RowSpool changes;
    scan_records(warehouse_, before_, fields_,
                 [&](StoredRecord& record) { rewrite(record, changes); });
    if (changes.empty()) return 0;

    std::vector<Column> work_columns = rewritten_;
    std::vector<std::string> assignments;
    std::string new_hash;
    for (Column& column : work_columns) {
      const std::string name =
          std::exchange(column.name, fmt::format("_airbyte_{}", assignments.size()));
      assignments.push_back(dialect_.quote(name) + " = w." + column.name);
      if (column.part == Part::hash) new_hash = "w." + column.name;
    }
    for (const Column& column : fields_) {
      if (is_erased_whole(below(paths_, column.field)))
        assignments.push_back(dialect_.quote(column.name) + " = NULL");
    }
    const std::string work = changes.into_work_table(warehouse_, work_columns) + " AS w";
    update(before_, join(assignments, ", "), work, Part::hash);
    for (const TableLayout* child : children) {
      update(*child, dialect_.quote(child->column(Part::parent_hash)->name) + " = " + new_hash,
             work, Part::parent_hash);
    }
    return rows_with_field_;
  }

  std::int64_t doubtful_hashes() const { return doubtful_hashes_; }

 private:
  /// A record's rows share their id, and differ in their hashes.
  void update(const TableLayout& table, const std::string& assignments, const std::string& work,
              Part hash) {
    std::string sql = dialect_.update(dialect_.table(table.name) + " AS t", assignments, work) +
                      " WHERE t._airbyte_ab_id = w.ab_id";
    if (const Column* const column = table.column(hash))
      sql += " AND t." + dialect_.quote(column->name) + " = w.unique_key";
    warehouse_.execute(sql, {});
  }

  void rewrite(StoredRecord& record, RowSpool& changes) {
    const SqlValue old_hash = record.data ? SqlValue() : record.own.at(Part::hash);
    if (before_.role == TableRole::final && hash_of(record, before_) != old_hash)
      ++doubtful_hashes_;
    const bool had_field = record.data ? strip(*record.data, paths_) : strip_row(record);
    const SqlValue hash = record.data ? SqlValue() : hash_of(record, after_);
    if (!had_field && (hash == old_hash || !old_hash)) return;
    require_id(record, before_);
    rows_with_field_ += had_field ? 1 : 0;

    SqlRow row{old_hash, record.own.at(Part::ab_id)};
    for (const Column& column : rewritten_) {
      if (column.part == Part::hash) row.push_back(hash);
      if (column.part == Part::data) row.push_back(record.data);
      if (column.part == Part::meta)
        row.push_back(record.meta["changes"].items().empty() ? SqlValue() : record.meta.dump());
      if (column.part == Part::field) row.push_back(stored_value(record, column));
    }
    changes.add(row);
  }

  SqlValue stored_value(const StoredRecord& record, const Column& column) const {
    const auto index = std::ranges::find(fields_, column.name, &Column::name) - fields_.begin();
    const SqlValue& json = record.stored[static_cast<std::size_t>(index)];
    return json && column.type.kind != ValueType::json ? Json::parse(*json).text() : json;
  }

  /// Returns whether the row held any of the fields.
  bool strip_row(StoredRecord& record) const {
    bool found = false;
    for (std::size_t i = 0; i < fields_.size(); ++i) {
      SqlValue& value = record.stored[i];
      const Paths rest = below(paths_, fields_[i].field);
      if (!value || rest.empty()) continue;
      if (is_erased_whole(rest)) {
        found = true;
        value.reset();
      } else if (fields_[i].type.kind == ValueType::json) {
        found |= strip(*value, rest);
      } else if (std::string text = Json::parse(*value).text(); strip(text, rest)) {
        found = true;
        value = Json(text).dump();
      }
    }
    if (record.meta.is_null()) return found;
    std::vector<Json> kept;
    for (Json& note : record.meta.at("changes").items()) {
      const Paths rest = below(paths_, {note["field"].text()});
      if (is_erased_whole(rest) ||
          is_erased_whole(below(paths_, split(note["field"].text(), '.')))) {
        found = true;
        continue;
      }
      if (std::string original = note["value"].text(); strip(original, rest)) {
        found = true;
        note.set("value", original);
      }
      kept.push_back(std::move(note));
    }
    record.meta.at("changes").items() = std::move(kept);
    return found;
  }

  /// As RowEncoder computes it, of the columns that `table` has.
  std::string hash_of(const StoredRecord& record, const TableLayout& table) {
    caster_.start_row();
    for (const Part part : {Part::parent_hash, Part::index}) {
      if (record.own.contains(part)) hash_.add(record.own.at(part).value_or(""));
    }
    std::size_t index = 0;
    for (const Column& column : table.columns) {
      if (column.part != Part::field) continue;
      while (fields_[index].name != column.name) ++index;
      const SqlValue json = record.sent(index, column);
      const auto text = json ? caster_.cast(scan_json(*json), column).hashed : std::nullopt;
      text ? hash_.add(*text) : hash_.add_null();
    }
    hash_.end_text();
    ByteBuffer digest;
    digest.extend(sizeof(HexDigest));
    hash_.deliver_to({&digest, 0});
    hash_.flush();
    return std::string(digest.view());
  }

  Warehouse& warehouse_;
  const Dialect& dialect_;
  const TableLayout& before_;
  const TableLayout& after_;
  Paths paths_;  ///< Within the table's object.
  std::vector<Column> fields_;
  std::vector<Column> rewritten_;
  Caster caster_;
  HashTexts hash_;
  std::int64_t rows_with_field_ = 0;
  std::int64_t doubtful_hashes_ = 0;
};

/// Takes the fields out of the settings, so that the next sync sees no change. Returns their stored
/// paths.
Paths forget_fields(LoadSettings& settings, const std::vector<std::string>& names) {
  Paths needed = settings.position;
  needed.insert(needed.end(), settings.key.begin(), settings.key.end());
  needed.push_back(settings.cursor);
  Paths stored;
  for (const std::string& name : names) {
    for (const FieldPath& field : settings.choice.paths_named(name)) {
      for (FieldPath& path : settings.choice.withhold(field)) {
        const auto is_inside = [&](const FieldPath& other) { return is_within(other, path); };
        if (std::ranges::any_of(needed, is_inside) || path[0].starts_with(cdc_prefix)) {
          throw Error(ErrorKind::configuration,
                      "'{}' identifies or orders the rows, so they cannot do without it. Erase "
                      "them with --where, or run `culvert reset`",
                      name);
        }
        if (std::ranges::any_of(settings.unused_key, is_inside)) settings.unused_key.clear();
        stored.push_back(std::move(path));
      }
    }
  }
  return stored;
}

/// An erasure that was killed just after its commit has left its columns empty, and not dropped
/// them.
void find_leftovers(Warehouse& warehouse, const TableLayout& table, const Paths& paths,
                    FieldErasureResult& result) {
  for (const FieldPath& rest : below(paths, table.path)) {
    if (rest.size() != 1 || table.column(Part::hash) == nullptr) continue;
    const std::string name = column_name_for(rest[0], warehouse.dialect().traits());
    if (table.column_named(name) == nullptr && !has_values(warehouse, table.name, name))
      result.emptied_columns.emplace(table.name, name);
  }
}

}  // namespace

FieldErasureResult erase_fields(Warehouse& warehouse, StreamLayout& layout,
                                const std::vector<std::string>& names) {
  const Paths paths = forget_fields(*layout.settings, names);
  const std::vector<TableLayout> stored = layout.tables;
  FieldErasureResult result;

  // A column that a view needs stays, and holds NULLs. A final table and its history stay alike.
  for (TableLayout& table : layout.tables) {
    find_leftovers(warehouse, table, paths, result);
    std::erase_if(table.columns, [&](const Column& column) {
      if (column.part != Part::field ||
          !is_erased_whole(below(below(paths, table.path), column.field)))
        return false;
      const bool is_needed = std::ranges::any_of(stored, [&](const TableLayout& other) {
        return other.path == table.path && !warehouse.blockers(other.name, column, nullptr).empty();
      });
      if (!is_needed) result.emptied_columns.emplace(table.name, column.name);
      return !is_needed;
    });
  }

  // Parents come first, because a child's hash starts with theirs.
  std::vector<std::size_t> order(stored.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, {}, [&](std::size_t i) { return stored[i].path.size(); });
  for (const std::size_t i : order) {
    const TableLayout& table = stored[i];
    TableEffect& effect =
        result.effects.emplace_back(TableEffect{layout.stream, table.name.label()});
    const Paths rest = below(paths, table.path);
    if (table.role == TableRole::deleted) continue;
    if (is_erased_whole(rest)) {
      effect.rows = warehouse.execute("DELETE FROM " + warehouse.dialect().table(table.name), {});
      continue;
    }
    std::vector<const TableLayout*> children;
    for (const TableLayout& other : stored) {
      if (other.role == TableRole::child && other.parent == table.name.name)
        children.push_back(&other);
    }
    TableErasure erasure(warehouse, table, layout.tables[i], rest);
    effect.rows = erasure.run(children);
    result.doubtful_hashes += erasure.doubtful_hashes();
  }
  return result;
}

}  // namespace culvert
