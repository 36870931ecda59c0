#include "connectors/postgres/source/cdc/change_writer.hpp"

#include <algorithm>

namespace culvert::postgres_source::cdc {

using pgoutput::Change;
using pgoutput::Value;

ChangeWriter::ChangeWriter(const CapturedTable& table, std::set<Oid> leaves, bool keyed,
                           Emitter& out, std::function<void(Gap)> on_gap)
    : captured_(table),
      table_(table.relation.table),
      key_is_guarded_(!table.key_guards().empty()),
      leaves_(std::move(leaves)),
      keyed_(keyed),
      out_(out),
      on_gap_(std::move(on_gap)),
      writer_(out, table_.id) {}

void ChangeWriter::set_layout(const pgoutput::Layout& layout, TypeCatalog& types,
                              const StreamState& state) {
  std::vector<std::string> names;
  Shape& shape = shapes_[layout.table] = {.width = layout.columns.size()};
  for (std::size_t index = 0; index < layout.columns.size(); ++index) {
    const pgoutput::Layout::Column& column = layout.columns[index];
    const std::string& name = names.emplace_back(types.decoded(column.name));
    if (column.in_identity && std::ranges::count(table_.key, name) > 0) shape.key.push_back(index);
    if (table_.column(name) == nullptr) continue;
    shape.members.push_back(
        {index, extract::member_prefix(name), &types.find(column.type), column.in_identity});
  }
  if (shape.key.size() < table_.key.size()) shape.key.clear();
  shape.understood = state.understands(names, captured_);
}

void ChangeWriter::write(const Change& change, Position& position) {
  const auto found = shapes_.find(change.table);
  const auto fits = [&](Row row, bool required) {
    return row.size() == found->second.width || (row.empty() && !required);
  };
  const bool removes = change.kind == Change::Kind::remove;
  if (found == shapes_.end() || !fits(change.old_row, removes) || !fits(change.new_row, !removes)) {
    throw Error(ErrorKind::protocol, "PostgreSQL sent a change that does not match its table");
  }
  const Shape& shape = found->second;
  if (keyed_ && shape.key.empty()) return on_gap_(Gap::unknown_key);
  if (!shape.understood) on_gap_(Gap::other_columns);

  const bool changes_key =
      !removes && !change.old_row.empty() && std::ranges::any_of(shape.key, [&](std::size_t index) {
        return change.new_row[index].kind != Value::Kind::unchanged &&
               change.new_row[index] != change.old_row[index];
      });
  // Without an index against it, a row can take the key of one that is yet to move on.
  if (changes_key && keyed_ && !key_is_guarded_) on_gap_(Gap::unguarded_key);
  if (removes || changes_key) write_delete(shape, change.old_row, position);
  if (!removes) write_row(shape, change, position);
}

void ChangeWriter::write(const pgoutput::Truncate& truncate, Position& position) {
  const auto emptied =
      std::ranges::count_if(truncate.tables, [&](Oid table) { return leaves_.contains(table); });
  if (emptied == 0) return;
  if (emptied < std::ssize(leaves_)) return on_gap_(Gap::partial_truncate);
  out_.send(Truncation{table_.id, position.to_json()}.to_message());
  position.advance();
}

void ChangeWriter::write_delete(const Shape& shape, Row old_row, Position& position) {
  std::string& out = writer_.begin();
  const std::size_t start = out.size();
  for (const Member& member : shape.members) {
    if (member.in_identity) append(out, member, old_row[member.index]);
  }
  finish_record(out, start, position, true);
}

void ChangeWriter::write_row(const Shape& shape, const Change& change, Position& position) {
  for (const Member& member : shape.members) {
    const Type& type = *member.type;
    if (type.labels.empty() || type.encoding.charset != nullptr) continue;
    const Value& value = change.new_row[member.index];
    if (value.kind == Value::Kind::text && !type.labels.contains(value.text))
      on_gap_(Gap::unknown_label);
  }
  std::string& out = writer_.begin();
  const std::size_t start = out.size();
  for (const Member& member : shape.members) {
    const Value* value = &change.new_row[member.index];
    if (value->kind == Value::Kind::unchanged) {
      value = change.old_row.empty() ? nullptr : &change.old_row[member.index];
      if (value == nullptr || value->kind != Value::Kind::text)
        return on_gap_(Gap::unchanged_value);
    }
    append(out, member, *value);
  }
  finish_record(out, start, position, false);
}

void ChangeWriter::append(std::string& out, const Member& member, const Value& value) {
  if (value.kind == Value::Kind::text) {
    encoder_.append_member(out, member.prefix, member.type->encoding, value.text);
  } else {
    ValueEncoder::append_null_member(out, member.prefix, member.type->encoding);
  }
}

void ChangeWriter::finish_record(std::string& out, std::size_t start, Position& position,
                                 bool deleted) {
  position.append_members(out, deleted);
  extract::close_object(out, start);
  writer_.end();
  position.advance();
}

}  // namespace culvert::postgres_source::cdc
