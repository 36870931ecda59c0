#include "orchestrator/run/home_state_keeper.hpp"

#include <algorithm>
#include <filesystem>

#include "orchestrator/events/log.hpp"
#include "protocol/decision.hpp"
#include "protocol/field_choice.hpp"
#include "protocol/temporal.hpp"

namespace culvert::orchestrator {
namespace {

bool is_overwrite(const ConfiguredStream& stream) {
  return stream.destination_sync_mode == DestinationSyncMode::overwrite;
}

bool has_moved(const ConfiguredStream& stream, const WrittenStreams& written) {
  const auto last = written.find(stream.id());
  return last != written.end() && last->second.table != stream.options.table;
}

FieldChoice choice_of(const ConfiguredStream& stream) {
  return FieldChoice::of(stream, parse_schema(stream.stream.json_schema));
}

/// The home does not know a stream's key, cursor or mode, so only a partial read can be refused.
Decision decide_for(const ConfiguredStream& stream, const WrittenStreams& written) {
  StoredStream stored{.table_lost = has_moved(stream, written)};
  if (const auto last = written.find(stream.id()); last != written.end() && !stored.table_lost) {
    if (last->second.has_rows) stored.rows = StoredStream::Rows::accumulated;
    if (last->second.overwritten) stored.rows = StoredStream::Rows::overwritten;
    if (last->second.has_rows) stored.choice = FieldChoice::from_json(last->second.fields);
  }
  return decide(stored, {.settings = {.mode = stream.load_mode(),
                                      .incremental = stream.incremental(),
                                      .choice = choice_of(stream)},
                         .partial = stream.options.partial});
}

/// Drops the positions that do not say what the destination holds, or will after this run.
void forget_void_positions(SavedState& state, const ConfiguredCatalog& catalog,
                           const WrittenStreams& written) {
  std::vector<StreamId> restarted;
  bool others_resume = false;
  for (const ConfiguredStream& stream : catalog.streams) {
    if (!stream.incremental()) {
      state.streams.erase(stream.id());
    } else if (decide_for(stream, written).forgets_state()) {
      restarted.push_back(stream.id());
    } else {
      others_resume = true;
    }
  }
  state.restart(
      restarted, others_resume,
      "Give it a connection of its own, or empty the destination and run `culvert state clear`");
}

/// Destinations overwrite by discarding the generations below the minimum. Taking a new one from
/// the clock keeps it rising even if the home is lost.
void assign_generation(ConfiguredStream& stream, std::int64_t last, bool replaces) {
  stream.generation_id = replaces ? std::max(last + 1, epoch_millis_now() / 1000) : last;
  if (replaces) stream.minimum_generation_id = stream.generation_id;
}

}  // namespace

HomeStateKeeper::HomeStateKeeper(Pipeline& pipeline)
    : home_(pipeline.home()),
      destination_(pipeline.destination()),
      warnings_(pipeline.warnings()),
      key_{pipeline.connection().name, destination_.config().identity()} {}

Inspection HomeStateKeeper::inspect(const ConfiguredCatalog& catalog) {
  Store* const store = home_.existing_store();
  if (store == nullptr) return {};
  const WrittenStreams written = store->written_streams(key_);
  Inspection inspection{.state = store->state(key_)};
  const ConfiguredCatalog real = with_real_tables(catalog);
  forget_void_positions(inspection.state, real, written);
  inspection.streams = streams_of(written, real);
  return inspection;
}

std::vector<Inspection::Stream> HomeStateKeeper::streams_of(const WrittenStreams& written,
                                                            const ConfiguredCatalog& real) const {
  std::vector<Inspection::Stream> streams;
  for (const auto& [id, stream] : written) {
    const ConfiguredStream* const planned = real.find(id);
    if (planned != nullptr && decide_for(*planned, written).action == Decision::Action::refuse) {
      throw Error(ErrorKind::configuration, "stream '{}': {}", id.label(), partial_read_conflict);
    }
    const bool is_gone =
        planned != nullptr && (vanished_.contains(id) || has_moved(*planned, written));
    if (!is_gone) streams.push_back({.id = id, .fields = stream.fields});
  }
  return streams;
}

SavedState HomeStateKeeper::begin_sync(ConfiguredCatalog& catalog, const Review& review) {
  lock(catalog);
  Store& store = home_.store();
  const WrittenStreams before = store.written_streams(key_);
  if (before.empty() && store.has_other_state(key_)) {
    warnings_.add(
        WarningCode::read_restarted,
        "the saved state belongs to a destination with other settings, so this one starts from "
        "the beginning");
  }
  const ConfiguredCatalog real = with_real_tables(catalog);
  review({.streams = streams_of(before, real)});
  SavedState state;
  store.change_state(key_, [&](SavedState& saved) {
    forget_void_positions(saved, real, before);
    state = saved;
  });
  for (std::size_t i = 0; i < real.streams.size(); ++i) {
    const ConfiguredStream& stream = real.streams[i];
    const Decision decision = decide_for(stream, before);
    const bool replaces = decision.replaces_rows();
    if (stream.incremental() && decision.forgets_state()) {
      warnings_.add(Warning::about(
          stream.id(), WarningCode::read_restarted,
          replaces ? "it is read from the beginning, and replaces the rows of its last overwrite"
                   : "it is read from the beginning, and added to whatever its new `table:` "
                     "holds"));
    }
    const auto last = before.find(stream.id());
    ConfiguredStream& sent = catalog.streams[i];
    assign_generation(sent, last == before.end() ? 0 : last->second.generation, replaces);
    const bool same_table = last != before.end() && !has_moved(stream, before);
    const bool stays = same_table && !vanished_.contains(stream.id());
    WrittenStream& written = writing_[stream.id()] = stays ? last->second : WrittenStream();
    written.generation = sent.generation_id;
    written.table = stream.options.table;
    written.overwritten = same_table && last->second.overwritten;
    if (!replaces) warn_of_earlier_rows(stream, stays ? decision.conflict : "", written);
  }
  warnings_.require_none();
  store.save_written_streams(key_, writing_);
  share_tables(before);
  return state;
}

void HomeStateKeeper::warn_of_earlier_rows(const ConfiguredStream& stream,
                                           const std::string& conflict, WrittenStream& written) {
  if (written.unsettled && stream.load_mode() == LoadMode::append) {
    warnings_.add(Warning::about(stream.id(), WarningCode::rows_may_repeat,
                                 "an earlier attempt ended after it had sent rows, so some may now "
                                 "be in the destination twice. Remove the repeats there"));
  }
  const FieldChoice stored =
      written.has_rows ? FieldChoice::from_json(written.fields) : FieldChoice();
  FieldChoice choice = choice_of(stream);
  const Warning warning =
      Warning::about(stream.id(), WarningCode::old_values_kept,
                     conflict +
                         ", but the rows already written stay as they are. Remove them from the "
                         "destination, and run " +
                         command_for("state clear", stream.id()));
  // Keeping the old choice makes every run warn, until the rows are gone or the user accepts them.
  if (!conflict.empty() && warnings_.counts(warning)) return warnings_.add(warning);
  choice.fields.insert(stored.fields.begin(), stored.fields.end());
  written.fields = choice.to_json();
}

/// Several streams may append to one file, which is then no longer one stream's overwrite.
void HomeStateKeeper::share_tables(const WrittenStreams& before) {
  WrittenStreams others;
  for (const auto& [id, other] : before) {
    if (!other.overwritten || writing_.contains(id)) continue;
    for (const auto& [own_id, own] : writing_) {
      if (own.table == other.table) (others[id] = other).overwritten = false;
    }
  }
  if (!others.empty()) home_.store().save_written_streams(key_, others);
}

/// `table:` may be absent, or mean nothing to the destination.
ConfiguredCatalog HomeStateKeeper::with_real_tables(ConfiguredCatalog catalog) {
  const bool can_ask =
      !catalog.streams.empty() && Capabilities::from_spec(destination_.spec()).inspect;
  const Inspection inspection = can_ask ? destination_.inspect(catalog) : Inspection();
  for (ConfiguredStream& stream : catalog.streams) {
    std::string& table = stream.options.table;
    const auto found = std::ranges::find(inspection.streams, stream.id(), &Inspection::Stream::id);
    if (found != inspection.streams.end() && !found->tables.items().empty()) {
      const TableLayout first = found->layouts().front();
      if (!first.exists) vanished_.insert(stream.id());
      table = std::filesystem::path(first.name.name).filename();
    } else {
      const std::string& schema = stream.options.schema;
      table = StreamId{table.empty() ? stream.id().name : table,
                       schema.empty() ? stream.id().space : schema}
                  .label();
    }
  }
  return catalog;
}

void HomeStateKeeper::save(const std::vector<Checkpoint>& checkpoints) {
  home_.store().change_state(key_, [&](SavedState& saved) {
    for (const Checkpoint& checkpoint : checkpoints) saved.apply(checkpoint);
  });
}

bool HomeStateKeeper::holds_rows(const ConfiguredStream& stream) {
  return writing_.at(stream.id()).has_rows;
}

void HomeStateKeeper::note_exposure(const ConfiguredStream& stream) {
  WrittenStream& written = writing_.at(stream.id());
  written.unsettled = written.has_rows = true;
  home_.store().save_written_streams(key_, {{stream.id(), written}});
}

// Not sooner: until an overwrite has succeeded, the rows may be the only copy of earlier appends.
void HomeStateKeeper::note_success(const ConfiguredCatalog& catalog, const RunReport& report) {
  for (std::size_t i = 0; i < catalog.streams.size(); ++i) {
    const ConfiguredStream& stream = catalog.streams[i];
    WrittenStream& written = writing_.at(stream.id());
    written.overwritten = is_overwrite(stream);
    written.unsettled = false;
    if (!stream.truncates()) continue;
    written.has_rows = report.streams[i].records > 0;
    written.fields = choice_of(stream).to_json();
  }
  home_.store().save_written_streams(key_, writing_);
}

void HomeStateKeeper::rewrite(const ConfiguredCatalog& catalog, const SavedState& state,
                              bool whole) {
  lock(catalog);
  // The state goes first: if the reset then fails, rows are read again and not lost.
  home_.store().change_state(key_, [&](SavedState& saved) {
    if (whole) saved = {};
    for (const ConfiguredStream& stream : catalog.streams) saved.streams.erase(stream.id());
    for (const Checkpoint& checkpoint : state.checkpoints()) saved.apply(checkpoint);
  });
  WrittenStreams written = home_.store().written_streams(key_);
  for (const ConfiguredStream& stream : catalog.streams) {
    const auto found = written.find(stream.id());
    if (found == written.end()) continue;
    if (state.shared.is_null() && state.of(stream.id()).is_null()) {
      // The user is starting afresh, and has dealt with the rows that were there.
      found->second.unsettled = false;
      found->second.fields = {};
    } else {
      // A position that the user sets is meant to go with the rows that are there.
      found->second.overwritten = false;
    }
  }
  home_.store().save_written_streams(key_, written);
  if (catalog.options.action == RunAction::reset) write_without_records(destination_, catalog, {});
}

void HomeStateKeeper::lock(const ConfiguredCatalog& catalog) {
  std::vector<StreamId> streams;
  for (const ConfiguredStream& stream : catalog.streams) streams.push_back(stream.id());
  locks_.emplace(home_, key_, streams);
}

}  // namespace culvert::orchestrator
