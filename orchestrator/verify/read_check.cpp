#include "orchestrator/verify/read_check.hpp"

#include <algorithm>

#include "orchestrator/events/wording.hpp"
#include "protocol/decimal.hpp"
#include "protocol/messages.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

bool is_unbounded(std::string_view text) {
  const std::string lower = ascii_lower(text);
  return lower == "nan" || lower == "infinity" || lower == "-infinity";
}

/// Whether a destination can be expected to make the declared type of this value.
bool fits(const JsonSlice& value, ValueType type) {
  if (value.kind == JsonKind::null || type == ValueType::json || type == ValueType::text) {
    return true;
  }
  std::string scratch;
  const std::string_view text = value.value(scratch);
  if (text.empty()) return true;
  if (type == ValueType::boolean) return text == "true" || text == "false";
  if (is_unbounded(text)) return true;
  if (type != ValueType::integer && type != ValueType::number) {
    return parse_temporal(text).has_value();
  }
  if (!is_json_number(text)) return false;
  const Json number = Json::number(std::string(text));
  return type == ValueType::number || !number.integer() || Json(number.integer()) == number;
}

const JsonSlice* find_field(const RecordView& record, std::string_view name) {
  std::string scratch;
  for (const JsonMember& field : record.fields) {
    if (field.key.value(scratch) == name) return &field.value;
  }
  return nullptr;
}

bool lacks_key(const RecordView& record, const std::vector<FieldPath>& key) {
  return !key.empty() && std::ranges::all_of(key, [&](const FieldPath& path) {
    const JsonSlice* value = path.empty() ? nullptr : find_field(record, path[0]);
    return value == nullptr || value->kind == JsonKind::null;
  });
}

}  // namespace

ConfiguredCatalog catalog_to_read(const Catalog& catalog) {
  ConfiguredCatalog chosen{.options = {.connection = "verify"}};
  for (const Stream& stream : catalog.streams) {
    if (stream.hints.named_only || !stream.hints.problem.empty()) continue;
    const bool incremental = stream.supports_incremental &&
                             stream.hints.incremental_problem.empty() &&
                             (stream.source_defined_cursor || !stream.default_cursor.empty());
    chosen.streams.push_back(
        {.stream = stream,
         .sync_mode = incremental ? SyncMode::incremental : SyncMode::full_refresh,
         .destination_sync_mode = DestinationSyncMode::append,
         .cursor = incremental ? stream.default_cursor : FieldPath(),
         .primary_key = stream.primary_key,
         .sync_id = 1});
  }
  return chosen;
}

ReadCheck::ReadCheck(const ConfiguredCatalog& catalog) {
  for (const ConfiguredStream& stream : catalog.streams) {
    tallies_[stream.id()] = {.stream = &stream, .fields = parse_schema(stream.stream.json_schema)};
  }
}

ReadCheck::StreamTally* ReadCheck::find_tally(const StreamId& stream) {
  const auto found = tallies_.find(stream);
  return found == tallies_.end() ? nullptr : &found->second;
}

void ReadCheck::on_record(const RecordView& record) {
  const std::string label = record.stream_id().label();
  StreamTally* const tally = find_tally(record.stream_id());
  if (tally == nullptr) {
    findings().breach(fmt::format("a RECORD is of stream '{}', which was not asked for", label),
                      "read only the streams in --catalog, under the same name and namespace");
    return;
  }
  ++tally->records;
  ++tally->since_state;
  if (!record.emitted_at_millis) {
    findings().breach(R"(a RECORD has no valid "emitted_at")",
                      R"(add it to "record": the time, in milliseconds since 1970)");
  }
  if (tally->completed) {
    findings().breach(fmt::format("a RECORD came after stream '{}' was COMPLETE", label),
                      "send COMPLETE last");
  }
  if (lacks_key(record, tally->stream->primary_key)) {
    findings().breach(fmt::format("a RECORD of stream '{}' has no value for its key", label),
                      "send the key in every record, or declare none");
  }
  check_fields(record, *tally);
}

void ReadCheck::check_fields(const RecordView& record, StreamTally& tally) {
  std::string scratch;
  for (const auto& [key, value] : record.fields) {
    const std::string_view name = key.value(scratch);
    const auto subject = [&] {
      return fmt::format("field '{}' of stream '{}'", abbreviated(name),
                         tally.stream->id().label());
    };
    const Field* const field = tally.fields.child(name);
    if (field == nullptr) {
      findings().advise(subject() + " is not in the schema", "declare it, or it gets no column");
    } else if (!fits(value, field->type)) {
      findings().breach(
          fmt::format("{} is not of its declared type, {}", subject(), to_string(field->type)),
          "correct the schema or the value, which would be loaded as NULL");
    }
  }
  const FieldPath& cursor = tally.stream->cursor;
  const JsonSlice* const position = cursor.empty() ? nullptr : find_field(record, cursor[0]);
  if (position == nullptr) return;
  if (!tally.first_cursor) tally.first_cursor = position->text;
  tally.cursor_moved = tally.cursor_moved || position->text != *tally.first_cursor;
}

void ReadCheck::on_message(MessageType type, const Json& message) {
  if (type == MessageType::state) on_state(message["state"]);
  const auto trace = StatusTrace::from_message(message);
  StreamTally* const tally = trace ? find_tally(trace->stream) : nullptr;
  if (tally == nullptr) return;
  if (trace->status == StreamStatus::complete) tally->completed = true;
  if (trace->status == StreamStatus::incomplete && !reported_failure()) {
    findings().breach(fmt::format("stream '{}' is INCOMPLETE", trace->stream.label()),
                      "read it to the end, or say why not in a TRACE of type ERROR and exit 1");
  }
}

void ReadCheck::on_state(const Json& state) {
  Checkpoint checkpoint;
  try {
    checkpoint = Checkpoint::from_json(state);
  } catch (const Error& error) {
    findings().breach(error.what(),
                      R"(print "state": {"type": "STREAM", "stream": {"stream_descriptor": )"
                      R"({"name": ...}, "stream_state": {...}}})");
    return;
  }
  if (state_kind_.value_or(checkpoint.kind) != checkpoint.kind) {
    findings().breach(fmt::format("{} state follows {} state", to_string(checkpoint.kind),
                                  to_string(*state_kind_)),
                      "keep to one type of state");
    return;
  }
  const auto only = checkpoint.stream();
  const StreamTally* const own = only ? find_tally(*only) : nullptr;
  const bool is_first = only ? own == nullptr || !own->before_first_state : !state_kind_;
  state_kind_ = checkpoint.kind;

  std::int64_t covered = 0;
  for (auto& [id, tally] : tallies_) {
    if (only && id != only) continue;
    covered += std::exchange(tally.since_state, 0);
    if (!tally.before_first_state) tally.before_first_state = tally.records;
  }
  const auto claimed = state["sourceStats"]["recordCount"].integer();
  if (claimed && *claimed != covered) {
    findings().breach("a STATE's recordCount is not the number of records since the last STATE",
                      R"(count them for each stream, or leave "sourceStats" out)");
  }

  // As in a sync, a stream that is read in full starts each run without state.
  std::erase_if(checkpoint.streams, [&](const auto& entry) {
    const StreamTally* const tally = find_tally(entry.first);
    return tally != nullptr && !tally->stream->incremental();
  });
  if (is_first) early_state_.apply(checkpoint);
  final_state_.apply(checkpoint);
}

void ReadCheck::on_success() {
  if (std::ranges::all_of(tallies_, [](const auto& entry) { return entry.second.records == 0; })) {
    findings().advise("no records were read, so none were checked",
                      "use a config under which there is data");
  }
  for (const auto& [id, tally] : tallies_) {
    if (!tally.stream->incremental() || tally.since_state == 0) continue;
    if (tally.before_first_state) {
      findings().advise(fmt::format("records of stream '{}' follow its last STATE", id.label()),
                        "print a STATE at the end, or the next run reads them again");
    } else {
      findings().breach(fmt::format("the incremental stream '{}' has no STATE", id.label()),
                        "print one after the records that it covers");
    }
  }
}

bool ReadCheck::has_records_after_early_state() const {
  return std::ranges::any_of(tallies_, [](const auto& entry) {
    const StreamTally& tally = entry.second;
    return tally.stream->incremental() &&
           tally.records > tally.before_first_state.value_or(tally.records);
  });
}

std::int64_t ReadCheck::records() const {
  std::int64_t records = 0;
  for (const auto& entry : tallies_) records += entry.second.records;
  return records;
}

std::string ReadCheck::summary() const { return format_count(records(), "record"); }

/// With records, the secret may simply not be needed.
void WrongSecretCheck::finish(const Exit& exit) {
  if (!exit.success || reported_failure() || has_records_) return;
  findings().breach("the connector read nothing and succeeded although its secret was wrong",
                    "print a TRACE of type ERROR and exit 1 when the API refuses it, or an expired "
                    "key empties the tables");
}

void ResumeCheck::on_success() {
  for (const auto& [id, first] : first_.tallies()) {
    if (!first.stream->incremental() || !first.before_first_state) continue;
    const std::int64_t records = tallies().at(id).records;
    const std::int64_t owed = first.records - *first.before_first_state;
    if (from_ == From::early_state && records < owed) {
      findings().breach(
          fmt::format("stream '{}' had {} after its first STATE, but only {} when resumed from it",
                      id.label(), format_count(owed, "record"), format_count(records)),
          "print a STATE only after every record that it covers, or a failed run loses rows");
    }
    // Records at the saved cursor may come again, and so all of them if they share one.
    const bool could_skip = first.first_cursor ? first.cursor_moved : first.records > 1;
    if (from_ == From::final_state && could_skip && records >= first.records) {
      findings().breach(
          fmt::format("stream '{}' was read again in full from its last STATE", id.label()),
          "start from the position in the --state file");
    }
  }
}

}  // namespace culvert::orchestrator
