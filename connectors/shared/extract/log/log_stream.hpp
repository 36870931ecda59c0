#pragma once

#include <set>
#include <string>

#include "connectors/shared/extract/lanes.hpp"
#include "connectors/shared/extract/log/position.hpp"
#include "connectors/shared/extract/standing_warnings.hpp"

namespace culvert::extract {

/// Why the log cannot bring a stream's rows up to date.
struct Lapse {
  std::string reason;
  /// Whole changes may be absent from the log. Otherwise it has them all, but rows have got other
  /// values without one.
  bool hides_changes = false;
};

/// What ends a message about a lost log: the commands that read all the streams from the start.
std::string restart_advice(const ConfiguredCatalog& catalog);

/// One incremental stream during a run that reads a log. Its errors name it. Each database adds
/// what it must remember of the table.
class LogStream {
 public:
  /// `saved` is null for a stream that is new or was reset.
  LogStream(const ConfiguredStream& configured, const ConfiguredCatalog& catalog, const Json& saved,
            Emitter& out);
  LogStream(const LogStream&) = delete;
  LogStream& operator=(const LogStream&) = delete;
  virtual ~LogStream() = default;

  const StreamId& id() const { return configured_.id(); }
  const ConfiguredStream& configured() const { return configured_; }
  bool keyed() const { return is_keyed(configured_.load_mode()); }
  /// With the selected columns and the configured key.
  virtual const Table& source_table() const = 0;
  /// False until the table has been read.
  virtual bool has_position() const = 0;
  bool needs_snapshot() const { return !has_position() || stale_; }

  /// The one reaction to whatever the log cannot describe. A keyed stream is read again. An append
  /// cannot be, so it fails if changes may be missing, and otherwise warns from now on.
  void fall_behind(const Lapse& lapse);

  // A snapshot at `position`, in three steps.
  void begin_snapshot(const Position& position);
  /// Emits the rows, and returns their number. Several threads may call it at once.
  std::int64_t read_snapshot(const Lane& lane, const Slice& slice, Position position) const;
  void end_snapshot();

  /// Null until the table has been read.
  Json state_json() const;

 protected:
  /// Gives `table` the configured key, or throws a configuration Error.
  void choose_key(Table& table) const;
  /// As Table::narrow_to(), for a read of the log.
  void narrow(Table& table) const;
  std::string reread_advice() const;
  Error gap_error(std::string_view reason) const;

  bool is_stale() const { return stale_; }
  Emitter& out() const { return out_; }
  StandingWarnings& standing_warnings() { return warnings_; }

 private:
  /// From now on the stream follows the log from where the snapshot was taken.
  virtual void start_at_snapshot() = 0;
  /// An object. It is called only if the stream has a position.
  virtual Json table_state() const = 0;

  const ConfiguredStream& configured_;
  bool refreshable_;
  Emitter& out_;
  bool stale_;  ///< The log could not describe some change, so the table must be read again.
  StandingWarnings warnings_;
  std::set<std::string> reported_;
};

}  // namespace culvert::extract
