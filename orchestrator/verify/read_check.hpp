#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "orchestrator/verify/check.hpp"
#include "protocol/catalog.hpp"
#include "protocol/state.hpp"

namespace culvert::orchestrator {

/// Every stream that needs no choice from a user, read incrementally where it can be.
ConfiguredCatalog catalog_to_read(const Catalog& catalog);

/// A `read` from the beginning.
class ReadCheck : public Check {
 public:
  struct StreamTally {
    const ConfiguredStream* stream = nullptr;
    Field fields;
    std::int64_t records = 0;
    std::int64_t since_state = 0;
    std::optional<std::int64_t> before_first_state;
    std::optional<std::string> first_cursor;
    bool cursor_moved = false;
    bool completed = false;
  };

  /// `catalog` must outlive the check.
  explicit ReadCheck(const ConfiguredCatalog& catalog);

  std::string summary() const override;
  const std::map<StreamId, StreamTally>& tallies() const { return tallies_; }
  /// What a run would resume from after each stream's first checkpoint, and after its last.
  const SavedState& early_state() const { return early_state_; }
  const SavedState& final_state() const { return final_state_; }
  bool has_records_after_early_state() const;
  std::int64_t records() const;

 protected:
  void on_success() override;

 private:
  void on_record(const RecordView& record) override;
  void on_message(MessageType type, const Json& message) override;
  StreamTally* find_tally(const StreamId& stream);
  void check_fields(const RecordView& record, StreamTally& tally);
  void on_state(const Json& state);

  std::map<StreamId, StreamTally> tallies_;
  std::optional<StateKind> state_kind_;
  SavedState early_state_;
  SavedState final_state_;
};

/// A second `read`, of fewer streams. It looks only for records of the others.
class SelectionCheck : public ReadCheck {
 public:
  using ReadCheck::ReadCheck;

 private:
  void on_success() override {}
};

/// A `read` whose secrets are wrong, by a source that has records.
class WrongSecretCheck : public Check {
 public:
  void finish(const Exit& exit) override;

 private:
  void on_record(const RecordView& /*record*/) override { has_records_ = true; }

  bool has_records_ = false;
};

/// A second `read`, from a state that the first one gave.
class ResumeCheck : public ReadCheck {
 public:
  enum class From { early_state, final_state };

  ResumeCheck(const ConfiguredCatalog& catalog, const ReadCheck& first, From from)
      : ReadCheck(catalog), first_(first), from_(from) {}

 private:
  void on_success() override;

  const ReadCheck& first_;
  From from_;
};

}  // namespace culvert::orchestrator
