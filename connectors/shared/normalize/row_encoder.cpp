#include "connectors/shared/normalize/row_encoder.hpp"

#include <algorithm>

#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

/// Enough rows to fill the lanes of MD5 several times, and few enough to stay in the nearest cache.
constexpr std::size_t max_unhashed_bytes = std::size_t{16} << 10;

}  // namespace

RowEncoder::RowEncoder(const TableLayout& table, const std::vector<TableLayout>& tables,
                       const LoadSettings& settings, const DatabaseTraits& database,
                       std::span<RowBatch> batches)
    : out_(&batches[static_cast<std::size_t>(&table - tables.data())]),
      caster_(database.values),
      is_child_(table.role == TableRole::child),
      indexed_(table.column(Part::index) != nullptr),
      keyed_(table.column(Part::unique_key) != nullptr),
      has_raw_table_(has_raw_table(settings.tables)) {
  for (const Column& column : table.columns) {
    if (column.part != Part::field) continue;
    if (column.field.size() == 1) {
      slot_of_field_.emplace(column.field[0], slots_.size());
    } else {
      deep_slots_.push_back(slots_.size());
    }
    // As NULL, any of these would put a row in the wrong place, or bring a deleted one back.
    const bool in_key = keyed_ && settings.key.contains(column.field);
    const bool is_sorted = keyed_ && std::ranges::count(settings.position, column.field) > 0;
    const bool orders =
        column.field == settings.cursor || column.field[0] == cdc_deleted_at || is_sorted;
    const bool takes_any_text = column.type == LogicalType() && !in_key && !is_sorted;
    slots_.push_back({&column, takes_any_text, in_key, in_key || (keyed_ && orders),
                      is_sorted ? database.max_sorted_bytes : SIZE_MAX});
  }
  deep_values_.resize(deep_slots_.size());

  for (const TableLayout& child : tables) {
    if (!child.in_use || child.role != TableRole::child || child.parent != table.name.name)
      continue;
    children_.emplace_back(child, tables, settings, database, batches).slot_in_parent_ =
        slot_of_field_.at(child.path.back());
  }
}

inline void RowEncoder::add_field(const Slot& slot, Deviations& deviations) {
  const JsonSlice* const value = slot.value;
  if (!slot.takes_any_text || value == nullptr || value->kind != JsonKind::string ||
      value->irregular) {
    return cast_field(slot, deviations);
  }
  const std::string_view text = value->value(name_);
  out_->add_text(text);
  hash_.add(text);
}

void RowEncoder::encode(std::span<const JsonMember> members, std::uint64_t shape,
                        RecordContext& record, HashTexts* parent, std::int64_t index) {
  if (std::exchange(shape_, shape) != shape) find_slots(members);
  match(members, record.deviations);
  caster_.start_row();
  if (is_child_) {
    parent->deliver_to(out_->add_blank());
    parent->deliver_to(hash_.add_blank());
    if (indexed_) hash_.add(std::to_string(index));
  } else {
    notes_.add_from_source(record.source_meta);
  }
  for (const Slot& slot : slots_) add_field(slot, record.deviations);
  if (indexed_) out_->add(index);

  hash_.end_text();
  out_->add_text(record.ab_id);
  out_->add(record.emitted_at);
  out_->add(record.normalized_at);
  hash_.deliver_to(out_->add_blank());
  record.deviations.changed_values += notes_.finish(*out_);
  if (keyed_) add_key();
  out_->end_row();

  for (RowEncoder& child : children_) {
    const JsonSlice* value = slots_[child.slot_in_parent_].value;
    if (value == nullptr) continue;
    JsonScanner scanner(value->text);
    std::int64_t child_index = 0;
    child.encode_nested(scanner, record, hash_, child_index);
  }
  if (!is_child_ && hash_.waiting_bytes() >= max_unhashed_bytes) flush();
}

void RowEncoder::flush() {
  hash_.flush();
  if (keyed_) key_.flush();
  // Their texts start with our hashes.
  for (RowEncoder& child : children_) child.flush();
}

void RowEncoder::finish() {
  if (!is_child_) flush();
  hash_ = {};
  key_ = {};
  for (RowEncoder& child : children_) child.finish();
}

void RowEncoder::find_slots(std::span<const JsonMember> members) {
  for (Slot& slot : slots_) slot.value = nullptr;
  slot_of_member_.clear();
  // Fields mostly come in the order of the columns, which spares the look-up.
  std::size_t next = 0;
  for (const JsonMember& member : members) {
    const std::string_view name = member.key.value(name_);
    const FieldPath* expected = next < slots_.size() ? &slots_[next].column->field : nullptr;
    if (expected == nullptr || expected->size() != 1 || expected->front() != name) {
      const auto found = slot_of_field_.find(name);
      if (found == slot_of_field_.end()) {
        slot_of_member_.push_back(nullptr);
        continue;
      }
      next = found->second;
    }
    slot_of_member_.push_back(&slots_[next++]);
  }
}

void RowEncoder::match(std::span<const JsonMember> members, Deviations& deviations) {
  for (std::size_t i = 0; i < members.size(); ++i) {
    if (Slot* const slot = slot_of_member_[i]) {
      slot->value = &members[i].value;
    } else {
      note_undeclared(members[i], deviations);
    }
  }
  for (std::size_t i = 0; i < deep_slots_.size(); ++i) {
    Slot& slot = slots_[deep_slots_[i]];
    const auto value = find_value(members, slot.column->field);
    slot.value = value ? &(deep_values_[i] = *value) : nullptr;
  }
}

void RowEncoder::note_undeclared(const JsonMember& member, Deviations& deviations) {
  // A child's object stays whole in its parent's JSON.
  if (is_child_ || member.value.kind == JsonKind::null) return;
  const std::string_view name = member.key.value(name_);
  deviations.undeclared_fields.add(name);
  if (!has_raw_table_) {
    notes_.add(name, Change::undeclared, member.value);
  } else if (member.key.irregular || member.value.irregular) {
    notes_.add(name, Change::replaced, member.value);
  }
}

[[gnu::noinline]] void RowEncoder::cast_field(const Slot& slot, Deviations& deviations) {
  const Cast cast = slot.value == nullptr ? Cast() : caster_.cast(*slot.value, *slot.column);
  if (cast.change) {
    const std::string field = join(slot.column->field, ".");
    // As a cursor, NULL is in the same place as a date of zeros.
    const bool keeps_place = !slot.in_key && is_zero_date(cast.hashed.value_or(""));
    if (slot.must_fit && is_null(cast.stored) && !keeps_place) {
      throw Error(ErrorKind::data,
                  "the {} '{}' is declared as {}, but a record has {}{}. Correct the record or the "
                  "source's schema, or use `write: append`",
                  slot.in_key ? "key" : "cursor", field, to_string(slot.column->type.kind),
                  abbreviated(slot.value->text),
                  cast.change == Change::unstorable ? ", which its column cannot hold" : "");
    }
    deviations.changed_fields.add(field);
    notes_.add(field, *cast.change, *slot.value);
  }
  if (cast.hashed && cast.hashed->size() > slot.max_bytes) {
    throw Error(ErrorKind::data,
                "a record's cursor '{}' is longer than the {} bytes by which the database sorts. "
                "Choose another `cursor:`, or use `write: append`",
                join(slot.column->field, "."), slot.max_bytes);
  }
  out_->add(cast.stored);
  cast.hashed ? hash_.add(*cast.hashed) : hash_.add_null();
  if (slot.in_key) {
    cast.hashed ? key_.add(*cast.hashed) : key_.add_null();
    key_has_value_ = key_has_value_ || cast.hashed;
  }
}

void RowEncoder::add_key() {
  if (!std::exchange(key_has_value_, false)) {
    std::vector<std::string> names;
    for (const Slot& slot : slots_) {
      if (slot.in_key) names.push_back(join(slot.column->field, "."));
    }
    throw Error(ErrorKind::data,
                "a record has no value for its key [{}], and would be merged with every other "
                "such record. Choose another `key:`, or use `write: append`",
                join(names, ", "));
  }
  key_.end_text();
  key_.deliver_to(out_->add_blank());
}

void RowEncoder::encode_nested(JsonScanner& scanner, RecordContext& record, HashTexts& parent,
                               std::int64_t& index) {
  if (scanner.peek() == '[' && indexed_) {
    for (bool more = scanner.enter_array(); more; more = scanner.next_item()) {
      encode_nested(scanner, record, parent, index);
    }
    return;
  }
  if (scanner.peek() == '{') {
    reader_.read(scanner, members_);
    encode(members_, reader_.shape(), record, &parent, index);
  } else {
    scanner.value();
  }
  ++index;
}

}  // namespace culvert
