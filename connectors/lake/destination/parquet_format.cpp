#include <algorithm>
#include <map>
#include <vector>

#include "connectors/lake/destination/row_format.hpp"
#include "connectors/lake/parquet/parquet_writer.hpp"
#include "connectors/lake/parquet/schemas.hpp"
#include "connectors/shared/load/run_steps.hpp"
#include "connectors/shared/normalize/change_notes.hpp"
#include "connectors/shared/normalize/column_types.hpp"

namespace culvert::lake {
namespace {

/// The source's own schema of a field, unless the column has been widened beyond it.
Json noted_schema(const Column& column, const Json& declared) {
  if (declared.is_null() || declared.dump().find("\"$ref\"") != std::string::npos)
    return schema_for(column.type);
  Column fresh;
  assign_type(fresh, field_in(declared), parquet_traits());
  if (fresh.type != column.type) return schema_for(column.type);
  // The other hints are about the source's reads.
  Json schema = declared;
  if (schema.contains(extension_key)) {
    std::erase_if(schema.at(extension_key).members(), [](const Json::Member& hint) {
      return hint.first != "type" && hint.first != "native" && hint.first != "unobserved";
    });
  }
  return schema;
}

class ParquetFormat final : public RowFormat {
 public:
  ParquetFormat(const LoadPlan& plan, const Target& target)
      : plan_(plan), caster_(parquet_traits().values) {
    const Json& declared = plan.stream->stream.json_schema["properties"];
    for (const Column& column : plan.after.tables.at(0).columns) {
      const bool is_stored = std::ranges::count(target.partition_by, column.name) == 0;
      if (is_stored) stored_.push_back(column);
      if (column.part == Part::meta) {
        note_.meta_column = column.name;
        continue;
      }
      places_[column.field[0]] = slots_.size();
      slots_.push_back({column, is_stored});
      note_.fields.set(column.name, noted_schema(column, declared[column.field[0]]));
    }
    // Merging an overwritten folder's files by key would keep the rows that were deleted.
    if (plan.settings().mode == LoadMode::append)
      note_.key.assign(plan.settings().unused_key.begin(), plan.settings().unused_key.end());
  }

  void encode(const RecordView& record, RowBatch& out) override {
    if (std::exchange(shape_, record.shape) != record.shape || shape_ == 0) match(record);
    for (Slot& slot : slots_) slot.value = nullptr;
    for (std::size_t i = 0; i < record.fields.size(); ++i) {
      const JsonMember& member = record.fields[i];
      if (slot_of_member_[i] != nullptr) {
        slot_of_member_[i]->value = &member.value;
      } else if (member.value.kind != JsonKind::null) {
        notes_.add(member.key.value(name_), Change::undeclared, member.value);
        deviations_.undeclared_fields.add(member.key.value(name_));
      }
    }
    caster_.start_row();
    for (const Slot& slot : slots_) {
      const Cast cast = slot.value != nullptr ? caster_.cast(*slot.value, slot.column) : Cast();
      if (slot.is_stored) out.add(cast.stored);
      if (!cast.change) continue;
      notes_.add(slot.column.name, *cast.change, *slot.value);
      deviations_.changed_fields.add(slot.column.name);
    }
    notes_.add_from_source(record.meta);
    deviations_.changed_values += notes_.finish(out);
    out.end_row();
  }

  std::unique_ptr<PartWriter> start_part(const PartWriter::Output& out) const override {
    return make_parquet_writer(stored_, note_, out);
  }

  std::int64_t report_changes(Emitter& out) override {
    warn_of_deviations(plan_, deviations_, out);
    return std::exchange(deviations_, {}).changed_values;
  }

 private:
  struct Slot {
    Column column;
    bool is_stored;
    const JsonSlice* value = nullptr;  ///< In the record at hand; null if it is absent.
  };

  void match(const RecordView& record) {
    slot_of_member_.clear();
    for (const JsonMember& member : record.fields) {
      const auto place = places_.find(member.key.value(name_));
      slot_of_member_.push_back(place == places_.end() ? nullptr : &slots_[place->second]);
    }
  }

  const LoadPlan& plan_;
  std::vector<Column> stored_;
  FileNote note_;
  std::vector<Slot> slots_;
  std::map<std::string, std::size_t, std::less<>> places_;  ///< Among the slots, by field.
  std::uint64_t shape_ = 0;
  std::vector<Slot*> slot_of_member_;  ///< For records of that shape.
  Caster caster_;
  ChangeNotes notes_;
  Deviations deviations_;
  std::string name_;
};

}  // namespace

std::unique_ptr<RowFormat> make_parquet_format(const LoadPlan& plan, const Target& target) {
  return std::make_unique<ParquetFormat>(plan, target);
}

}  // namespace culvert::lake
