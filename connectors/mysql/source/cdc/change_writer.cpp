#include "connectors/mysql/source/cdc/change_writer.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "connectors/mysql/source/values.hpp"

namespace culvert::mysql_source::cdc {
namespace {

using binlog::Cell;
using Kind = binlog::RowChanges::Kind;

extract::Lapse partial_image() {
  return {
      "a change was logged without all its values (every session needs binlog_row_image = FULL, "
      "and no binlog_row_value_options)",
      true};
}

/// The catalog is in utf8mb3, and shows a question mark for what that lacks.
bool may_garble_labels(const ColumnType& type) {
  constexpr std::array narrow{"latin1", "ascii", "utf8", "utf8mb3"};
  return !type.labels.empty() && std::ranges::count(narrow, type.charset) == 0;
}

/// Whether the question marks in `garbled` can stand for the rest of `text`.
bool is_garbled_form(std::string_view garbled, std::string_view text) {
  return std::ranges::all_of(split(garbled, '?'), [&](const std::string& part) {
    return text.find(part) != std::string_view::npos;
  });
}

}  // namespace

ChangeWriter::ChangeWriter(CapturedStream& stream, Connection& connection, Charsets& charsets,
                           Emitter& out)
    : stream_(stream),
      connection_(connection),
      charsets_(charsets),
      records_(stream, stream.has_guarded_key(), out) {}

ChangeWriter::Shape ChangeWriter::shape_of(const binlog::TableMap& map) {
  const extract::Table& table = stream_.source_table();
  const std::vector<TableColumn>& known = stream_.logged_columns();
  Shape shape{map.types, map.metadata, binlog::columns_of(map)};
  // MariaDB logs a hidden column at the end for each UNIQUE index on a long text.
  bool fits = shape.columns.size() >= known.size() &&
              std::all_of(shape.columns.begin() + std::ssize(known), shape.columns.end(),
                          [](const binlog::WireColumn& hidden) {
                            return hidden.type == binlog::WireType::int64;
                          });
  for (std::size_t index = 0; fits && index < known.size(); ++index) {
    const TableColumn& column = known[index];
    if (table.column(column.name) == nullptr) continue;
    fits = shape.columns[index].suits(column.type);
    shape.members.push_back({index, extract::member_prefix(column.name), column,
                             std::ranges::count(table.key, column.name) > 0,
                             column.type.kind == ColumnType::Kind::text
                                 ? charsets_.find(column.type.charset)
                                 : nullptr});
  }
  shape.has_key = !table.key.empty() &&
                  std::ranges::count(shape.members, true, &Member::in_key) == std::ssize(table.key);
  if (fits && (shape.has_key || !stream_.keyed())) return shape;
  stream_.fall_behind({"a change was logged while the table had other columns", true});
  return {map.types, map.metadata};
}

void ChangeWriter::write(const binlog::RowChanges& changes, const binlog::TableMap& map,
                         extract::Position& position) {
  if (stream_.logged_columns().empty()) return;
  if (!shape_ || shape_->types != map.types || shape_->metadata != map.metadata)
    shape_ = shape_of(map);
  if (shape_->columns.empty()) return;
  if (changes.kind == Kind::patch) return stream_.fall_behind(partial_image());

  using Change = extract::ChangeRecords::Change;
  for (binlog::RowImages rows(changes, shape_->columns); rows.next();) {
    const auto is_moved = [&](const Member& member) {
      return member.in_key && rows.new_row()[member.index].kind != Cell::Kind::absent &&
             rows.new_row()[member.index] != rows.old_row()[member.index];
    };
    Change change = changes.kind == Kind::remove ? Change::remove : Change::put;
    if (changes.kind == Kind::update && shape_->has_key &&
        std::ranges::any_of(shape_->members, is_moved))
      change = Change::change_key;
    records_.write(
        change, position,
        [&](std::string& out) { return append_row(out, rows.old_row(), shape_->has_key); },
        [&](std::string& out) { return append_row(out, rows.new_row(), false); });
  }
  // Not sooner, because a warning withdraws the record that is being written.
  if (garbled_column_.empty()) return;
  stream_.fall_behind({fmt::format(
      "a change has a label of '{}' that the server's catalog garbles, and that no row has now",
      std::exchange(garbled_column_, ""))});
}

bool ChangeWriter::append_row(std::string& out, const Row& row, bool only_key) {
  for (Member& member : shape_->members) {
    const Cell& cell = row[member.index];
    if (only_key && !member.in_key) continue;
    if (cell.kind == Cell::Kind::absent) {
      stream_.fall_behind(partial_image());
      return false;
    }
    append_member(
        out, member.prefix, member.column.type,
        cell.kind == Cell::Kind::null ? std::nullopt : std::optional(spell(member, cell.bytes)));
  }
  return true;
}

std::string_view ChangeWriter::spell(Member& member, std::string_view bytes) {
  const ColumnType& type = member.column.type;
  const std::string_view text =
      binlog::spell_cell(shape_->columns[member.index], type, bytes, spelt_);
  if (member.charset != nullptr) {
    member.charset->append_utf8(converted_.erase(), text);
    return converted_;
  }
  if (!may_garble_labels(type) || text.find('?') == std::string_view::npos) return text;
  auto known = member.true_labels.find(bytes);
  if (known == member.true_labels.end())
    known = member.true_labels.emplace(bytes, true_label(member, bytes, text)).first;
  if (!known->second.empty()) return known->second;
  garbled_column_ = member.column.name;
  return text;
}

/// Only a row that has the value can show it. Without one the result is empty.
std::string ChangeWriter::true_label(const Member& member, std::string_view bytes,
                                     std::string_view garbled) {
  const std::vector<std::string> found = first_column(
      connection_.query(fmt::format("SELECT {0} FROM {1} WHERE CAST({0} AS UNSIGNED) = {2} LIMIT 1",
                                    quote_name(member.column.name), sql_name(stream_.id()),
                                    binlog::ByteReader(bytes).little(bytes.size()))));
  return !found.empty() && is_garbled_form(garbled, found[0]) ? found[0] : "";
}

}  // namespace culvert::mysql_source::cdc
