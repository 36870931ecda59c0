#include "protocol/singer/tap_decoder.hpp"

#include <algorithm>
#include <charconv>
#include <functional>

#include "protocol/decimal.hpp"
#include "protocol/envelope.hpp"
#include "protocol/messages.hpp"
#include "protocol/singer/deletes.hpp"
#include "protocol/state.hpp"
#include "protocol/temporal.hpp"
#include "protocol/text.hpp"
#include "protocol/warning.hpp"

namespace culvert::singer {
namespace {

/// The members of a line that tell its type and make up a RECORD.
struct Envelope {
  std::string type;  ///< In lower case: Singer lets taps choose.
  JsonSlice stream;
  JsonSlice record;
  std::optional<std::int64_t> version;
};

Envelope scan_envelope(std::string_view line) {
  Envelope envelope;
  std::string scratch;
  JsonScanner scanner(line);
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const std::string_view key = scanner.key().value(scratch);
    const JsonSlice value = scanner.value();
    if (key == "stream") {
      envelope.stream = value;
    } else if (key == "record") {
      envelope.record = value;
    } else if (key == "version") {
      envelope.version = parse_integer(value.text);
    } else if (key == "type") {
      envelope.type = ascii_lower(value.value(scratch));
    }
  }
  scanner.finish();
  return envelope;
}

/// Whether a line that is not JSON was meant to be a message, perhaps with a log line run into it.
bool resembles_message(std::string_view line) {
  const std::string compact = replace_all(ascii_lower(line), " ", "");
  for (const char* type : {"record", "state", "schema", "batch", "activate_version"}) {
    if (compact.find(fmt::format(R"("type":"{}")", type)) != std::string::npos) return true;
  }
  return compact.starts_with('{') && compact.find(R"("record":{)") != std::string::npos;
}

std::string percent_decoded(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = 0;
    const char* digits = text.data() + i + 1;
    const bool escape = text[i] == '%' && i + 2 < text.size() &&
                        std::from_chars(digits, digits + 2, byte, 16).ptr == digits + 2;
    decoded += escape ? static_cast<char>(byte) : text[i];
    if (escape) i += 2;
  }
  return decoded;
}

Batch read_batch(const Json& message) {
  Batch batch{.stream = message["stream"].text()};
  const std::string& format = message["encoding"]["format"].text();
  const std::string& compression = message["encoding"]["compression"].text();
  if (format != "jsonl" ||
      !(compression.empty() || compression == "none" || compression == "gzip")) {
    throw Error(ErrorKind::configuration,
                "a BATCH of stream '{}' is encoded as {}. Set the tap's batch_config to the format "
                "jsonl, with gzip or no compression, or remove it",
                batch.stream, message["encoding"].dump());
  }
  if (!message["manifest"].is_array()) {
    throw Error(ErrorKind::protocol, "a BATCH of stream '{}' is broken: it needs a \"manifest\"",
                batch.stream);
  }
  constexpr std::string_view scheme = "file://";
  for (const std::string& url : message["manifest"].texts()) {
    if (url.starts_with(scheme)) {
      batch.paths.push_back(percent_decoded(url.substr(scheme.size())));
    } else if (const std::size_t end = url.find("://"); end == std::string::npos) {
      batch.paths.push_back(url);
    } else {
      throw Error(ErrorKind::configuration,
                  "a BATCH of stream '{}' is stored on {}. Set the tap's batch_config to a file:// "
                  "root, or remove it",
                  batch.stream, url.substr(0, end));
    }
  }
  return batch;
}

void append_message(std::string& out, const Json& message) { (out += message.dump()) += '\n'; }

}  // namespace

TapDecoder::TapDecoder(TapCatalog& catalog, ConfiguredCatalog chosen, Json saved_state)
    : catalog_(catalog),
      chosen_(std::move(chosen)),
      bookmarks_(catalog, chosen_, std::move(saved_state)) {}

void TapDecoder::leave_out_full_refreshes() {
  std::erase_if(chosen_.streams, std::not_fn(&ConfiguredStream::incremental));
}

std::optional<Batch> TapDecoder::decode(std::string_view line, std::string& out) {
  Envelope envelope;
  try {
    envelope = scan_envelope(line);
  } catch (const Error& error) {
    if (resembles_message(line)) {
      throw error.within("a message" + describe_stream_of(line) + " is broken");
    }
  }

  if (envelope.type == "record" || envelope.record.kind == JsonKind::object) {
    if (envelope.type != "record" || envelope.stream.kind != JsonKind::string ||
        envelope.record.kind != JsonKind::object) {
      throw Error(ErrorKind::protocol,
                  R"(a RECORD{} is broken: it needs "type", a "stream" name and a "record" object)",
                  describe_stream_of(line));
    }
    const std::string_view stream = envelope.stream.value(scratch_);
    Route& route = route_of(stream);
    if (!route.id) drop_records(stream);
    decode_record(route, envelope.record, envelope.version, out);
  } else if (envelope.type == "state") {
    const Json message = Json::parse(line);
    if (!message.contains("value")) {
      throw Error(ErrorKind::protocol, R"(a STATE is broken: it needs a "value")");
    }
    // As an Airbyte state, null would clear the bookmarks.
    if (message["value"].is_null() || drops_states_) return std::nullopt;
    const Checkpoint checkpoint{.kind = StateKind::legacy,
                                .shared = bookmarks_.to_save(message["value"])};
    append_message(out, make_message("STATE", "state", checkpoint.to_json()));
  } else if (envelope.type == "schema") {
    learn(Json::parse(line));
  } else if (envelope.type == "activate_version") {
    activate_version(Json::parse(line), out);
  } else if (envelope.type == "batch") {
    Batch batch = read_batch(Json::parse(line));
    if (route_of(batch.stream).id) return batch;
    drop_records(batch.stream);
  } else {
    (out += line) += '\n';
  }
  return std::nullopt;
}

void TapDecoder::decode_batch_line(const Batch& batch, std::string_view line, std::string& out) {
  if (trim(line).empty()) return;
  const JsonSlice data = scan_json(line);
  if (data.kind != JsonKind::object) throw Error(ErrorKind::protocol, "expected a JSON object");
  decode_record(route_of(batch.stream), data, std::nullopt, out);
}

void TapDecoder::learn(Json schema_message) {
  const std::string name = schema_message["stream"].text();
  const bool matters = !catalog_.find(name) || route_of(name).id;
  if (!catalog_.learn(schema_message) || !matters) return;
  new_schemas_.push_back(schema_message.set("stream", catalog_.unique_name(*catalog_.find(name))));
}

/// JSON Schema's times have an offset, but most taps send none, so a field is taken to be without
/// until a value shows otherwise. That counts as a SCHEMA that widens it.
void TapDecoder::notice_offsets(Route& route, const JsonSlice& data) {
  std::string text;
  JsonScanner scanner(data.text);
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const auto field = std::ranges::find(route.local_times, scanner.key().value(text));
    const JsonSlice value = scanner.value();
    if (field == route.local_times.end()) continue;
    if (parse_temporal(value.value(text)).value_or(Temporal()).offset_seconds.value_or(0) == 0)
      continue;
    const Json schema = Json().set("properties", Json().set(*field, schema_of(ValueType::time_tz)));
    learn(Json::object({{"stream", catalog_.unique_name(*route.id)}, {"schema", schema}}));
    route.local_times.erase(field);
  }
}

void TapDecoder::drop_records(std::string_view name) {
  if (dropped_.contains(name)) return;
  dropped_.emplace(name);
  bookmarks_.note_dropped_records(name);
}

void TapDecoder::finish(std::string& out) const {
  std::vector<std::string> strangers;
  std::ranges::copy_if(dropped_, std::back_inserter(strangers), [&](const std::string& name) {
    return !catalog_.was_discovered(*catalog_.find(name));
  });
  if (strangers.empty()) return;
  std::set<std::optional<StreamId>> mentioned;
  for (const auto& entry : routes_) mentioned.insert(entry.second.id);
  for (const ConfiguredStream& stream : chosen_.streams) {
    if (mentioned.contains(stream.id()) || !catalog_.was_discovered(stream.id())) continue;
    Warning warning = Warning::about(
        stream.id(), WarningCode::dropped_records,
        fmt::format("the tap sent nothing of it, and records of {} were dropped, which its catalog "
                    "does not list. If that is this stream under another name, select that name",
                    some_of(strangers)));
    warning.partial_read = true;
    append_message(out, warning.to_message());
  }
}

TapDecoder::Route& TapDecoder::route_of(std::string_view name) {
  if (const auto found = routes_.find(name); found != routes_.end()) return found->second;
  const auto id = catalog_.find(name);
  if (!id) {
    throw Error(
        ErrorKind::protocol,
        "a message came for stream '{}', which is in neither the tap's catalog nor a SCHEMA",
        abbreviated(name));
  }
  Route route;
  if (const ConfiguredStream* stream = chosen_.find(*id)) {
    route = {.id = id,
             .incremental = stream->incremental(),
             .carries_deletes = stream->stream.json_schema["properties"].contains(cdc_deleted_at)};
    const Field record = parse_schema(stream->stream.json_schema);
    for (const Field& field : record.children) {
      if (field.type == ValueType::time) route.local_times.push_back(field.name);
    }
    for (const auto& [key, bookmark] : starting_state()["bookmarks"].members()) {
      if (catalog_.find(key) == id) route.oldest_version = bookmark["version"].integer();
    }
  }
  return routes_.emplace(name, std::move(route)).first->second;
}

void TapDecoder::decode_record(Route& route, const JsonSlice& data,
                               std::optional<std::int64_t> version, std::string& out) {
  if (!route.id || (version && version < route.active_version)) return;
  if (version && (!route.oldest_version || version < route.oldest_version)) {
    route.oldest_version = version;
  }
  if (!route.local_times.empty()) notice_offsets(route, data);
  out += record_prefix(*route.id, epoch_millis_now());
  if (route.carries_deletes) {
    append_with_copied_field(out, data.text, sdc_deleted_at, cdc_deleted_at);
  } else {
    out += data.text;
  }
  out += record_suffix;
}

// The message says that rows of earlier versions are gone. A full refresh drops those of earlier
// runs by itself, so only other cases need a word. It never means COMPLETE: many taps send it
// first.
void TapDecoder::activate_version(const Json& message, std::string& out) {
  Route& route = route_of(message["stream"].text());
  route.active_version = message["version"].integer();
  if (!route.active_version) {
    throw Error(ErrorKind::protocol,
                "an ACTIVATE_VERSION of stream '{}' is broken: it needs an integer \"version\"",
                message["stream"].text());
  }
  if (!route.id || !route.oldest_version || route.oldest_version >= route.active_version) return;
  route.oldest_version = route.active_version;
  const Warning warning{
      WarningCode::stale_rows, route.id,
      fmt::format("the tap replaced stream '{}' with a new version. Rows that only the old version "
                  "had stay in the table until {}",
                  route.id->label(),
                  route.incremental ? command_for("reset", *route.id) : "the next full refresh")};
  append_message(out, warning.to_message());
}

}  // namespace culvert::singer
