#pragma once

#include "connectors/mysql/source/cdc/cascades.hpp"
#include "connectors/mysql/source/cdc/layout.hpp"

namespace culvert::mysql_source::cdc {

/// A stream, with what it takes to read its table's changes.
class CapturedStream final : public extract::LogStream {
 public:
  /// `shared` must outlive it.
  CapturedStream(const ConfiguredStream& configured, const ConfiguredCatalog& catalog,
                 const Json& saved, const SharedState& shared, Emitter& out);

  const extract::Table& source_table() const override { return relation_.table; }
  bool has_position() const override { return layout_.has_value(); }
  /// At the place that the log has been read to. Empty if they are unknown there.
  const std::vector<TableColumn>& logged_columns() const { return layout_->columns(); }
  const std::vector<Cascade>& cascades() const { return cascades_; }
  /// Whether an index keeps its key unique.
  bool has_guarded_key() const;

  /// Takes its table from `relations`, which were described at `end`. Throws a configuration Error
  /// if the changes cannot be captured.
  void bind(const Relations& relations, const LogEnd& end, ForeignKeys& keys);
  /// Before the log is read.
  void repeat_warnings();

  void alter(const binlog::Statement& statement);
  /// For a statement after which neither its rows nor its columns are known.
  void lose_track(const std::string& reason);
  /// `cause` says what may have set off a cascade.
  void miss_cascade(std::string_view cause);
  /// After the log has been read up to where the table was described.
  void adopt_table();

 private:
  void start_at_snapshot() override {
    layout_.emplace(relation_);
    had_cascades_ = !cascades_.empty();
  }
  Json table_state() const override;

  const SharedState& shared_;
  Relation relation_;  ///< Its `table` has the selected columns and the configured key.
  std::optional<Layout> layout_;
  std::vector<Cascade> cascades_;
  bool had_cascades_;  ///< At the place that the log has been read to.
};

}  // namespace culvert::mysql_source::cdc
