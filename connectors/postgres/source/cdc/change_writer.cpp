#include "connectors/postgres/source/cdc/change_writer.hpp"

#include <algorithm>

namespace culvert::postgres_source::cdc {

using extract::Position;
using pgoutput::Change;
using pgoutput::Value;

ChangeWriter::ChangeWriter(CapturedStream& stream, std::set<Oid> leaves, Emitter& out)
    : stream_(stream),
      table_(stream.source_table()),
      leaves_(std::move(leaves)),
      records_(stream, !stream.table().key_guards().empty(), out) {}

void ChangeWriter::set_layout(const pgoutput::Layout& layout, TypeCatalog& types) {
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
  // The state describes the table as it was before all the unread changes.
  shape.understood = stream_.state()->understands(names, stream_.table());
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
  if (stream_.keyed() && shape.key.empty())
    return stream_.fall_behind({"a change was logged without the key"});
  if (!shape.understood)
    stream_.fall_behind({"a change was logged while a column had another name"});
  if (!removes) check_labels(shape, change.new_row);

  const bool changes_key =
      !removes && !change.old_row.empty() && std::ranges::any_of(shape.key, [&](std::size_t index) {
        return change.new_row[index].kind != Value::Kind::unchanged &&
               change.new_row[index] != change.old_row[index];
      });
  using Kind = extract::ChangeRecords::Change;
  records_.write(
      removes       ? Kind::remove
      : changes_key ? Kind::change_key
                    : Kind::put,
      position,
      [&](std::string& out) {
        append_identity(out, shape, change.old_row);
        return true;
      },
      [&](std::string& out) { return append_row(out, shape, change); });
}

void ChangeWriter::write(const pgoutput::Truncate& truncate, Position& position) {
  const auto emptied =
      std::ranges::count_if(truncate.tables, [&](Oid table) { return leaves_.contains(table); });
  if (emptied == 0) return;
  if (emptied < std::ssize(leaves_)) return stream_.fall_behind({"a partition was truncated"});
  records_.truncate(position);
}

void ChangeWriter::check_labels(const Shape& shape, Row row) {
  for (const Member& member : shape.members) {
    const Type& type = *member.type;
    if (type.labels.empty() || type.encoding.charset != nullptr) continue;
    const Value& value = row[member.index];
    if (value.kind == Value::Kind::text && !type.labels.contains(value.text))
      stream_.fall_behind({"a change was logged while an enum's value had another name"});
  }
}

void ChangeWriter::append_identity(std::string& out, const Shape& shape, Row old_row) {
  for (const Member& member : shape.members) {
    if (member.in_identity) append(out, member, old_row[member.index]);
  }
}

bool ChangeWriter::append_row(std::string& out, const Shape& shape, const Change& change) {
  for (const Member& member : shape.members) {
    const Value* value = &change.new_row[member.index];
    if (value->kind == Value::Kind::unchanged) {
      value = change.old_row.empty() ? nullptr : &change.old_row[member.index];
      if (value == nullptr || value->kind != Value::Kind::text) {
        stream_.fall_behind(
            {"an update left a large value out of the log before the table had "
             "REPLICA IDENTITY FULL",
             true});
        return false;
      }
    }
    append(out, member, *value);
  }
  return true;
}

void ChangeWriter::append(std::string& out, const Member& member, const Value& value) {
  if (value.kind == Value::Kind::text) {
    encoder_.append_member(out, member.prefix, member.type->encoding, value.text);
  } else {
    ValueEncoder::append_null_member(out, member.prefix, member.type->encoding);
  }
}

}  // namespace culvert::postgres_source::cdc
