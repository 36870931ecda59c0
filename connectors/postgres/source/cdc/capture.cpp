#include "connectors/postgres/source/cdc/capture.hpp"

#include <algorithm>
#include <deque>
#include <memory>

#include "connectors/postgres/source/cdc/log_reader.hpp"
#include "connectors/postgres/source/cdc/slot.hpp"
#include "connectors/postgres/source/snapshot.hpp"
#include "connectors/shared/extract/log/change_log.hpp"

namespace culvert::postgres_source::cdc {
namespace {

/// The write-ahead log, as a replication slot keeps it.
class SlotLog final : public extract::ChangeLog {
 public:
  SlotLog(postgres::Connection& connection, const Settings& settings,
          const ConfiguredCatalog& catalog, const SavedState& state, Emitter& out)
      : connection_(connection),
        settings_(settings),
        catalog_(catalog),
        out_(out),
        slot_(std::in_place, connection, settings.server, settings.slot,
              catalog.options.connection),
        shared_(SharedState::from_json(catalog.options.ignore_state ? catalog.options.ignored_state
                                                                    : state.shared)) {
    for (const ConfiguredStream& stream : catalog.streams) {
      if (stream.incremental()) streams_.emplace_back(stream, catalog, state.of(stream.id()), out);
    }
  }

  std::vector<extract::LogStream*> streams() override {
    std::vector<extract::LogStream*> all;
    for (CapturedStream& stream : streams_) all.push_back(&stream);
    return all;
  }

  void resume() override {
    require_logical_replication(connection_, settings_);
    // The server looks the publication up as of each change, so it must be older than the slot.
    if (!only_looks()) publish_tables();
    follow_renaming();
    confirm_saved_position();
  }

  extract::Position read_to_end(const Checkpointer& checkpoint) override {
    // Again, so that the streams know every column and partition in the log that they read.
    bind_streams_now();
    return read_changes(marker_.start, checkpoint);
  }

  extract::Database& take_snapshot() override {
    out_.log(LogLevel::info, fmt::format("taking a snapshot for the replication slot '{}', which "
                                         "waits for open writing transactions to end",
                                         slot_->name()));
    const ExportedSnapshot exported = slot_->export_snapshot();
    snapshot_lsn_ = exported.lsn;
    if (followers().empty()) shared_.continue_at(exported.lsn);
    mark();
    return view_.emplace(connection_, catalog_, exported.name);
  }

  extract::Position read_to_snapshot(const Checkpointer& checkpoint) override {
    Relations tables = view_->relations();
    std::erase_if(tables,
                  [](const auto& entry) { return !entry.second.table.selection.sql.empty(); });
    bind_streams(tables);
    for (CapturedStream& stream : streams_) stream.note_snapshot(snapshot_lsn_);
    return read_changes(snapshot_lsn_, checkpoint);
  }

  extract::Database& look_at(const ConfiguredCatalog& catalog) override {
    return view_.emplace(connection_, catalog);
  }

  Json shared_state() override {
    shared_.slot = slot_->name();
    // Until the saved marker has been seen, nothing vouches for the log before it.
    shared_.marker = awaited_.value_or(marker_);
    shared_.reached = std::max(shared_.reached, marker_.start + shared_.offset);
    return shared_.to_json();
  }

  void close() override {
    if (view_) connection_.execute("ROLLBACK");
    if (const auto retained = slot_->retained_log()) out_.send(retained->to_message());
  }

 private:
  /// A comparison saves no state, and must leave the slot and the publication as they are.
  bool only_looks() const { return compares(catalog_.options.action); }

  /// The default slot is named after the connection, so it is renamed with it.
  void follow_renaming() {
    const std::string& former_connection = catalog_.options.renamed_from;
    if (former_connection.empty() || !settings_.slot.empty()) return;
    Slot former(connection_, settings_.server, "", former_connection);
    // Once this connection has a slot of its own, the old name may be another connection's.
    if (shared_.slot != former.name() && (!shared_.slot.empty() || slot_->status())) return;
    if (!only_looks()) {
      slot_->take_over(former);
    } else if (!slot_->status()) {
      slot_.emplace(former);
    }
    shared_.slot = slot_->name();
  }

  /// The streams that have a position in the log.
  std::vector<CapturedStream*> followers() {
    std::vector<CapturedStream*> result;
    for (CapturedStream& stream : streams_) {
      if (stream.state()) result.push_back(&stream);
    }
    return result;
  }

  static Lsn earliest_position(const std::vector<CapturedStream*>& streams) {
    return std::ranges::min(streams, {}, [](auto* each) { return each->state()->lsn; })
        ->state()
        ->lsn;
  }

  std::shared_ptr<const Publication> bind_streams(const Relations& relations) {
    auto publication = std::make_shared<const Publication>(connection_, settings_.publication);
    const CapturedTables tables = inspect_tables(connection_, relations, *publication);
    for (CapturedStream& stream : streams_) stream.bind(tables, publication);
    return publication;
  }

  std::shared_ptr<const Publication> bind_streams_now() {
    begin_reading(connection_);
    TypeCatalog types(connection_);
    auto publication = bind_streams(find_relations(connection_, types, stream_ids(catalog_)));
    connection_.execute("ROLLBACK");
    return publication;
  }

  void publish_tables() {
    const std::shared_ptr<const Publication> publication = bind_streams_now();
    std::vector<const CapturedTable*> missing;
    bool must_carry_generated = false;
    for (const CapturedStream& stream : streams_) {
      if (publication->entry_of(stream.table()) == 0) missing.push_back(&stream.table());
      must_carry_generated =
          must_carry_generated || publication->must_carry_generated_for(stream.table());
    }
    if (must_carry_generated) change_publication(publication->statement_to_carry_generated());
    if (!missing.empty()) change_publication(publication->statement_to_add(missing));
    if (!must_carry_generated) return;
    const Publication altered(connection_, settings_.publication);
    for (CapturedStream& stream : streams_) stream.excuse_publication(*publication, altered);
  }

  void change_publication(const std::string& statement) {
    try {
      connection_.execute("BEGIN READ WRITE; " + statement + " COMMIT");
    } catch (const postgres::ServerError& error) {
      if (error.sqlstate() == "42501") {
        throw Error(ErrorKind::configuration,
                    "the user may not publish the tables. Have their owner run: {}", statement);
      }
      const bool raced = error.sqlstate() == "42710" || error.sqlstate() == "23505";
      if (!raced) throw;
      throw Error(ErrorKind::transient, "another run changed the publication. Run again");
    }
  }

  void confirm_saved_position() {
    const std::vector<CapturedStream*> saved = followers();
    if (saved.empty()) return;
    const std::optional<Slot::Status> status = slot_->status();
    std::string fault;
    if (shared_.slot != slot_->name()) {
      fault = fmt::format("is not '{}', to which the saved state belongs", shared_.slot);
    } else if (!status) {
      fault = "no longer exists";
    } else {
      fault = status->loss;
    }
    if (!fault.empty()) throw slot_error(fault);
    awaited_ = shared_.marker;
    mark();
    for (const CapturedStream* stream : saved) {
      stream->require_position_between(status->confirmed, marker_.start, slot_->name());
    }
    const Lsn lsn = earliest_position(saved);
    if (lsn > status->confirmed && !only_looks()) slot_->confirm(lsn);
  }

  Error slot_error(std::string_view fault) const {
    return {ErrorKind::configuration, "the replication slot '{}' {}, so changes are missing. {}",
            slot_->name(), fault, extract::restart_advice(catalog_)};
  }

  /// Every position that the run saves from now on must be before this.
  void mark() { marker_ = mark_end_of_log(connection_); }

  /// Returns a position between the changes up to `target` and those after it.
  extract::Position read_changes(Lsn target, const Checkpointer& checkpoint) {
    if (const std::vector<CapturedStream*> streams = followers(); !streams.empty())
      read_changes(streams, {target, shared_.offset, awaited_, checkpoint});
    return position_of_snapshot(target, marker_.earliest_micros, shared_.offset);
  }

  void read_changes(const std::vector<CapturedStream*>& streams, const LogRead& read) {
    for (CapturedStream* stream : streams) stream->notice_unlogged_changes(connection_);
    const Lsn start = earliest_position(streams);
    TypeCatalog types(connection_);
    try {
      postgres::Connection log = slot_->start_reading(start, settings_.publication);
      read_log(log, read, streams, types, out_);
    } catch (const postgres::ServerError& error) {
      // An internal error, a missing file or a missing publication: the server would fail at the
      // same place in every run.
      const std::string& code = error.sqlstate();
      if (!code.starts_with("XX") && code != "58P01" && code != "42704") throw;
      throw slot_error(fmt::format("cannot be read ({})", error.what()));
    }
    for (CapturedStream* stream : streams) stream->adopt_table(connection_);
  }

  postgres::Connection& connection_;
  const Settings& settings_;
  const ConfiguredCatalog& catalog_;
  Emitter& out_;
  std::optional<Slot> slot_;  ///< Never empty.
  SharedState shared_;
  std::deque<CapturedStream> streams_;
  std::optional<Snapshot> view_;
  Lsn snapshot_lsn_ = 0;
  Marker marker_;  ///< The latest of this run.
  std::optional<Marker> awaited_;
};

}  // namespace

void read(postgres::Connection& connection, const Settings& settings,
          const ConfiguredCatalog& catalog, const SavedState& state, Emitter& out) {
  SlotLog log(connection, settings, catalog, catalog.options.ignore_state ? SavedState() : state,
              out);
  extract::capture_changes(log, catalog, out);
}

void remove_slot(postgres::Connection& connection, const Settings& settings,
                 const RunOptions& options, const SavedState& state, Emitter& out) {
  std::vector<Slot> slots{{connection, settings.server, settings.slot, options.connection}};
  // The state names the slot even if the connection or its settings have changed since.
  const std::string saved = SharedState::from_json(state.shared).slot;
  if (!saved.empty() && saved != slots[0].name())
    slots.emplace_back(connection, settings.server, saved, "");
  for (Slot& slot : slots) {
    if (!slot.status()) continue;
    out.send(slot.retained_log().value_or(RetainedLog{slot.name()}).to_message());
    if (!options.dry_run) slot.drop();
  }
}

}  // namespace culvert::postgres_source::cdc
