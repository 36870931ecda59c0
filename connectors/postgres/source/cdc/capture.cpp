#include "connectors/postgres/source/cdc/capture.hpp"

#include <algorithm>

#include "connectors/extract/read.hpp"
#include "connectors/postgres/source/cdc/log_reader.hpp"
#include "connectors/postgres/source/cdc/slot.hpp"
#include "connectors/postgres/source/snapshot.hpp"

namespace culvert::postgres_source::cdc {
namespace {

class Capture {
 public:
  Capture(postgres::Connection& connection, const Settings& settings,
          const ConfiguredCatalog& catalog, const SavedState& state, Emitter& out)
      : connection_(connection),
        settings_(settings),
        catalog_(catalog),
        out_(out),
        slot_(connection, settings.url, settings.slot, catalog.options.connection),
        saved_slot_(state.shared["slot"].text()) {
    for (const ConfiguredStream& stream : catalog.streams) {
      if (stream.incremental()) {
        streams_.emplace_back(stream, state.of(stream.id()), out);
      } else {
        full_refreshes_.streams.push_back(stream);
      }
    }
  }

  void run() {
    require_logical_replication(connection_, settings_);
    // The server looks the publication up as of each change, so it must be older than the slot.
    publish_tables();
    confirm_saved_position();
    send_status(StreamStatus::started);
    // The log itself can show that a table must be read again.
    if (needs_snapshot() || !catch_up()) catch_up_and_snapshot();
    checkpoint();
    out_.log(LogLevel::info, fmt::format("the replication slot '{}' retains {} of log",
                                         slot_.name(), slot_.retained_log()));
    send_status(StreamStatus::complete);
  }

 private:
  bool needs_snapshot() const {
    return std::ranges::any_of(streams_, &CapturedStream::needs_snapshot);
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

  Publication bind_streams(const Relations& relations) {
    const CapturedTables tables = inspect_tables(connection_, relations);
    Publication publication(connection_, settings_.publication);
    for (CapturedStream& stream : streams_) stream.bind(tables, publication);
    return publication;
  }

  Publication bind_streams_now() {
    begin_reading(connection_);
    TypeCatalog types(connection_);
    Publication publication =
        bind_streams(find_relations(connection_, types, stream_ids(catalog_)));
    connection_.execute("ROLLBACK");
    return publication;
  }

  void publish_tables() {
    const Publication publication = bind_streams_now();
    std::vector<const CapturedTable*> missing;
    for (const CapturedStream& stream : streams_) {
      if (publication.entry_of(stream.table()) == 0) missing.push_back(&stream.table());
    }
    if (missing.empty()) return;
    const std::string statement = publication.statement_to_add(missing);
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
    const std::optional<Slot::Status> status = slot_.status();
    std::string fault;
    if (saved_slot_ != slot_.name()) {
      fault = fmt::format("is not '{}', to which the saved state belongs", saved_slot_);
    } else if (!status) {
      fault = "no longer exists";
    } else if (status->lost) {
      fault = "has lost log that it needs (see max_slot_wal_keep_size)";
    }
    if (!fault.empty()) {
      throw Error(
          ErrorKind::configuration,
          "the replication slot '{}' {}, so changes are missing. Run `culvert reset` to "
          "read the tables from the start, or `culvert sync --full-refresh` to keep history",
          slot_.name(), fault);
    }
    end_of_log_ = mark_end_of_log(connection_);
    for (const CapturedStream* stream : saved) {
      stream->require_position_between(status->confirmed, end_of_log_, slot_.name());
    }
    if (const Lsn lsn = earliest_position(saved); lsn > status->confirmed) slot_.confirm(lsn);
  }

  /// Returns whether that was enough.
  bool catch_up() {
    // Again, so that the streams know every column and partition in the log that they read.
    bind_streams_now();
    read_changes(end_of_log_);
    if (needs_snapshot()) return false;
    if (full_refreshes_.streams.empty()) return true;
    Snapshot snapshot(connection_, stream_ids(full_refreshes_));
    extract::read_catalog(snapshot, full_refreshes_, {}, out_);
    connection_.execute("ROLLBACK");
    return true;
  }

  void catch_up_and_snapshot() {
    out_.log(LogLevel::info, fmt::format("taking a snapshot for the replication slot '{}', which "
                                         "waits for open writing transactions to end",
                                         slot_.name()));
    std::optional<ExportedSnapshot> exported = slot_.export_snapshot();
    const Lsn lsn = exported->lsn;
    Snapshot snapshot(connection_, stream_ids(catalog_), exported->name);
    exported.reset();
    const std::int64_t micros = to_integer(connection_.query(
        "SELECT (extract(epoch FROM now() - '2000-01-01Z') * 1000000)::bigint")[0][0]);
    bind_streams(snapshot.relations());
    read_changes(lsn);
    for (CapturedStream& stream : streams_) {
      if (!stream.needs_snapshot()) continue;
      stream.read_snapshot(snapshot, lsn, micros);
      if (needs_snapshot()) checkpoint();
    }
    extract::read_catalog(snapshot, full_refreshes_, {}, out_);
    connection_.execute("ROLLBACK");
  }

  void read_changes(Lsn target) {
    const std::vector<CapturedStream*> streams = followers();
    if (streams.empty()) return;
    for (CapturedStream* stream : streams) stream->notice_unlogged_changes();
    const Lsn start = earliest_position(streams);
    postgres::Connection log = slot_.start_reading(start, settings_.publication);
    TypeCatalog types(connection_);
    read_log(log, target, streams, types, out_, [this] { checkpoint(); });
    for (CapturedStream* stream : streams) stream->adopt_table();
  }

  void checkpoint() {
    Checkpoint checkpoint{StateKind::global, Json::object({{"slot", slot_.name()}})};
    // A null entry removes the saved state that this run was told to ignore.
    for (const CapturedStream& stream : streams_) {
      checkpoint.streams[stream.id()] = stream.state() ? stream.state()->to_json() : Json();
    }
    out_.checkpoint(checkpoint);
  }

  void send_status(StreamStatus status) {
    for (const CapturedStream& stream : streams_) {
      out_.send(StatusTrace{stream.id(), status}.to_message());
    }
  }

  postgres::Connection& connection_;
  const Settings& settings_;
  const ConfiguredCatalog& catalog_;
  Emitter& out_;
  Slot slot_;
  std::string saved_slot_;
  std::vector<CapturedStream> streams_;
  ConfiguredCatalog full_refreshes_;
  Lsn end_of_log_ = 0;  ///< At the start of the run.
};

}  // namespace

void read(postgres::Connection& connection, const Settings& settings,
          const ConfiguredCatalog& catalog, const SavedState& state, Emitter& out) {
  Capture(connection, settings, catalog, catalog.options.ignore_state ? SavedState() : state, out)
      .run();
}

}  // namespace culvert::postgres_source::cdc
