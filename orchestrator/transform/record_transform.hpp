#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "orchestrator/transform/field_filter.hpp"
#include "orchestrator/transform/reshaper.hpp"
#include "orchestrator/transform/row_filter.hpp"

namespace culvert::orchestrator {

/// All that happens to a stream's records in the relay.
class RecordTransform {
 public:
  /// In their order.
  struct Steps {
    RowFilter range;  ///< What it refuses is not part of this run.
    RowFilter rows;
    /// The fields that stay in a delete which `rows` refuses.
    FieldFilter delete_fields;
    bool deletes_refused = false;  ///< Every record that `rows` refuses becomes such a delete.
    FieldFilter fields;
    Reshaper shape;
  };

  RecordTransform() = default;
  explicit RecordTransform(Steps steps) : steps_(std::move(steps)) {}

  /// Whether the user keeps some of what the source reads from the destination.
  bool withholds_data() const { return !steps_.rows.empty() || !steps_.fields.changes_nothing(); }
  bool changes_nothing() const {
    return !withholds_data() && steps_.range.empty() && steps_.shape.changes_nothing();
  }

  /// What to send for `line`, of which `record` is a view; empty if nothing. It is valid until the
  /// next call. Throws a data Error.
  std::string_view apply(std::string_view line, const RecordView& record) const;

 private:
  /// One step's output, and the view of it for the next.
  struct Stage {
    std::string line;
    EnvelopeScanner scanner;

    const RecordView& view() { return scanner.scan(line), scanner.record(); }
  };

  std::string_view change_fields(std::string_view line, const RecordView& record) const;

  Steps steps_;
  mutable std::string deleted_now_;
  mutable Stage deleted_;
  mutable Stage filtered_;
  mutable std::string reshaped_;
};

}  // namespace culvert::orchestrator
