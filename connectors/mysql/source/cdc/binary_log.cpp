#include "connectors/mysql/source/cdc/binary_log.hpp"

#include <deque>

#include "connectors/mysql/source/cdc/log_reader.hpp"
#include "connectors/mysql/source/cdc/setup.hpp"
#include "connectors/mysql/source/snapshot.hpp"

namespace culvert::mysql_source::cdc {
namespace {

class BinaryLog final : public extract::ChangeLog {
 public:
  BinaryLog(const mysql::Server& server, const ConfiguredCatalog& catalog, const SavedState& state,
            Emitter& out)
      : server_(server),
        catalog_(catalog),
        out_(out),
        connection_(server, Connection::Purpose::reading),
        settings_(LogSettings::of(connection_)),
        shared_(SharedState::from_json(catalog.options.ignore_state ? catalog.options.ignored_state
                                                                    : state.shared)) {
    for (const ConfiguredStream& stream : catalog.streams) {
      if (!stream.incremental()) continue;
      streams_.emplace_back(stream, catalog, state.of(stream.id()), shared_, out);
      followed_.streams.push_back(stream);
    }
  }

  std::vector<extract::LogStream*> streams() override {
    std::vector<extract::LogStream*> all;
    for (CapturedStream& stream : streams_) all.push_back(&stream);
    return all;
  }

  void resume() override {
    explaining_refusals([&] {
      require_row_log(connection_, settings_);
      // Before any writer is made to wait, this shows whether the user may look at the log.
      if (followers().empty()) return static_cast<void>(LogEnd::of(connection_, settings_));
      if (const std::string fault = locate(connection_, settings_, shared_); !fault.empty())
        throw gap_error(fault);
    });
  }

  extract::Position read_to_end(const Checkpointer& checkpoint) override {
    // While the tables are held, no ALTER comes between their description and the end.
    connection_.execute("START TRANSACTION");
    const Relations relations = hold_relations(connection_, followed_);
    end_ = LogEnd::of(connection_, settings_);
    bind_streams(relations);
    connection_.execute("ROLLBACK");
    read_changes(checkpoint);
    return {static_cast<std::uint64_t>(shared_.count + 1), end_.micros};
  }

  extract::Database& take_snapshot() override {
    return view_.emplace(server_, catalog_, [this](Connection& reader) {
      end_ = LogEnd::of_snapshot(reader, settings_);
    });
  }

  extract::Position read_to_snapshot(const Checkpointer& checkpoint) override {
    bind_streams(view_->relations());
    if (followers().empty()) {
      explaining_refusals([&] { start_at_end(); });
    } else if (end_.place.is_before(shared_.place)) {
      throw Error(ErrorKind::transient,
                  "the server has logged a transaction that it has yet to commit. Run again");
    }
    read_changes(checkpoint);
    shared_.micros = std::max(shared_.micros, end_.micros);
    return {static_cast<std::uint64_t>(++shared_.count), shared_.micros};
  }

  extract::Database& look_at(const ConfiguredCatalog& catalog) override {
    return view_.emplace(server_, catalog);
  }

  Json shared_state() override { return shared_.to_json(); }
  void close() override { view_.reset(); }

 private:
  /// The streams that have a position in the log.
  std::vector<CapturedStream*> followers() {
    std::vector<CapturedStream*> result;
    for (CapturedStream& stream : streams_) {
      if (stream.has_position()) result.push_back(&stream);
    }
    return result;
  }

  void bind_streams(const Relations& relations) {
    ForeignKeys keys(connection_, settings_);
    for (CapturedStream& stream : streams_) stream.bind(relations, end_, keys);
  }

  void start_at_end() {
    shared_ = {.gtids = end_.gtids,
               .server = settings_.server(),
               .place = end_.place,
               .file_created = creation_of(server_, end_.place),
               .count = std::max(shared_.count, end_.micros),
               .micros = shared_.micros};
    if (!connection_.is_mariadb()) return;
    const SqlValue gtids =
        connection_.query("SELECT BINLOG_GTID_POS($1, $2)",
                          {end_.place.file, std::to_string(end_.place.offset)})[0][0];
    if (gtids) shared_.gtids = binlog::GtidSet::parse(*gtids);
  }

  void read_changes(const Checkpointer& checkpoint) {
    const std::vector<CapturedStream*> streams = followers();
    if (streams.empty()) return;
    for (CapturedStream* stream : streams) stream->repeat_warnings();
    Followers followers(streams, connection_, settings_, out_);
    explaining_refusals([&] {
      if (!read_log(server_, shared_, end_, followers, checkpoint))
        throw gap_error(
            "the server's log is not the one that was read before (was it restored from a "
            "backup?)");
    });
    for (CapturedStream* stream : streams) stream->adopt_table();
  }

  void explaining_refusals(const std::function<void()>& step) {
    try {
      step();
    } catch (const mysql::ServerError& error) {
      if (error.is_denial()) throw Error(ErrorKind::configuration, "{}", log_denial(connection_));
      if (!error.is_unreadable_log()) throw;
      throw gap_error(
          fmt::format("the log is purged or damaged after the saved position ({})", error.what()));
    }
  }

  Error gap_error(std::string_view fault) const {
    return {ErrorKind::configuration, "{}, so changes are missing. {}", fault,
            extract::restart_advice(catalog_)};
  }

  const mysql::Server& server_;
  const ConfiguredCatalog& catalog_;
  Emitter& out_;
  Connection connection_;  ///< For all but rows and the log itself.
  LogSettings settings_;
  SharedState shared_;
  std::deque<CapturedStream> streams_;
  ConfiguredCatalog followed_;  ///< Those streams.
  LogEnd end_;                  ///< Where their tables were last described.
  std::optional<Snapshot> view_;
};

}  // namespace

void read(const mysql::Server& server, const ConfiguredCatalog& catalog, const SavedState& state,
          Emitter& out) {
  BinaryLog log(server, catalog, catalog.options.ignore_state ? SavedState() : state, out);
  extract::capture_changes(log, catalog, out);
}

}  // namespace culvert::mysql_source::cdc
