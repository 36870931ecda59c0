#pragma once

#include <map>
#include <span>
#include <string>
#include <vector>

#include "connectors/shared/normalize/cast.hpp"
#include "connectors/shared/normalize/change_notes.hpp"
#include "connectors/shared/normalize/field_tally.hpp"
#include "connectors/shared/normalize/hash_text.hpp"
#include "protocol/envelope.hpp"
#include "protocol/load_settings.hpp"

namespace culvert {

/// How the typed rows differ from the records that they were made of.
struct Deviations {
  std::int64_t changed_values = 0;
  FieldTally changed_fields;
  FieldTally undeclared_fields;

  void add(const Deviations& more) {
    changed_values += more.changed_values;
    changed_fields.add(more.changed_fields);
    undeclared_fields.add(more.undeclared_fields);
  }
};

/// What all rows of one record share.
struct RecordContext {
  std::string_view ab_id;
  Cell emitted_at;
  Cell normalized_at;
  JsonSlice source_meta;
  Deviations deviations;  ///< Of all the records so far.
};

/// Turns objects into rows of a final or child table, and what they nest into rows of the tables
/// below.
class RowEncoder {
 public:
  /// `batches` has an entry for each of `tables`, and `table` is one of them.
  RowEncoder(const TableLayout& table, const std::vector<TableLayout>& tables,
             const LoadSettings& settings, const DatabaseTraits& database,
             std::span<RowBatch> batches);

  /// `shape` is that of an ObjectReader, always the same one. Throws a data Error, and leaves the
  /// batches unusable, if a key or cursor does not fit.
  void encode(std::span<const JsonMember> members, std::uint64_t shape, RecordContext& record,
              HashTexts* parent = nullptr, std::int64_t index = 0);
  /// Fills in the hashes, which the rows lack until then.
  void flush();
  /// The same, and frees the memory that waiting rows need.
  void finish();

 private:
  struct Slot {
    const Column* column = nullptr;
    bool takes_any_text = false;
    bool in_key = false;
    bool must_fit = false;
    std::size_t max_bytes = SIZE_MAX;
    const JsonSlice* value = nullptr;  ///< In the object at hand; null if it is absent.
  };

  void find_slots(std::span<const JsonMember> members);
  void match(std::span<const JsonMember> members, Deviations& deviations);
  void note_undeclared(const JsonMember& member, Deviations& deviations);
  void add_field(const Slot& slot, Deviations& deviations);
  void cast_field(const Slot& slot, Deviations& deviations);
  void add_key();
  /// Encodes the next value if it is an object, or the objects in it if this table is for arrays.
  void encode_nested(JsonScanner& scanner, RecordContext& record, HashTexts& parent,
                     std::int64_t& index);

  RowBatch* out_;
  Caster caster_;
  bool is_child_;
  bool indexed_;
  bool keyed_;
  bool has_raw_table_;
  std::vector<Slot> slots_;
  std::map<std::string, std::size_t, std::less<>> slot_of_field_;
  std::uint64_t shape_ = 0;
  std::vector<Slot*> slot_of_member_;  ///< For objects of that shape; null where it is undeclared.
  std::vector<std::size_t> deep_slots_;  ///< Of a nested key or cursor.
  std::vector<JsonSlice> deep_values_;
  std::vector<RowEncoder> children_;
  std::size_t slot_in_parent_ = 0;

  // Kept between rows so that none allocates.
  HashTexts hash_;
  HashTexts key_;
  bool key_has_value_ = false;
  ChangeNotes notes_;
  ObjectReader reader_;
  std::vector<JsonMember> members_;
  std::string name_;
};

}  // namespace culvert
