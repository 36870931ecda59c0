#include <filesystem>
#include <functional>
#include <utility>

#include "orchestrator/events/log.hpp"
#include "orchestrator/plan/stream_selection.hpp"
#include "orchestrator/wire/batch_file.hpp"
#include "orchestrator/wire/singer.hpp"
#include "orchestrator/wire/singer_plugin.hpp"
#include "protocol/messages.hpp"
#include "protocol/singer/tap_decoder.hpp"
#include "protocol/text.hpp"
#include "support/digest.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

namespace fs = std::filesystem;

/// The SCHEMA messages that outgrew a tap's catalog, kept in Culvert's home so that each costs one
/// extra read and not one on every run.
class SchemaMemory {
 public:
  explicit SchemaMemory(const WireContext& context) : home_(context.home) {
    const Endpoint& tap = context.endpoint;
    const Json identity = Json::array(
        {context.connection.name, tap.reference, tap.arguments, tap.config, tap.config_file});
    file_ = hmac_sha256_hex("culvert schemas", identity.dump()).substr(0, 16) + ".json";
    const fs::path path = fs::path(home_.path()) / folder / file_;
    if (fs::exists(path)) messages_ = read_json_file(path);
  }

  const std::vector<Json>& messages() const { return messages_.items(); }

  void add(const std::vector<Json>& messages) {
    if (messages.empty()) return;
    for (const Json& message : messages) messages_.push_back(message);
    replace_file(fs::path(home_.folder(folder)) / file_, messages_.dump());
  }

 private:
  static constexpr const char* folder = "schemas";

  Home& home_;
  std::string file_;
  Json messages_;
};

/// What outlasts one run of a tap.
struct Tap {
  SingerPlugin plugin;
  SchemaMemory memory;
  const Connection& connection;
  std::vector<std::string> passed_over;
  singer::TapCatalog catalog;
};

/// For `check` and `discover`. A tap is checked by its discovery.
class DiscoveryWire : public TranslatingWire {
 public:
  explicit DiscoveryWire(Tap& tap) : tap_(tap) {}

  std::optional<std::vector<std::string>> arguments(const Request& request,
                                                    const RequestFiles& files) override {
    verb_ = request.verb;
    std::vector<std::string> words{"--config", files.config_path};
    if (tap_.plugin.accepts("--discover")) {
      words.emplace_back("--discover");
    } else if (verb_ == Verb::discover && !tap_.memory.messages().empty()) {
      return std::nullopt;
    }
    return words;
  }

  // A tap that has no discovery syncs instead, and its SCHEMA messages serve.
  void receive(std::string_view line) override {
    if (line.starts_with('{') && Json::try_parse(line).value_or(Json())["type"].is_string()) {
      decoder_.decode(line, output());
      output().clear();
    } else if (!document_.empty() || trim(line).starts_with('{')) {
      document_.append(line).push_back('\n');
    } else {
      output().append(line).push_back('\n');
    }
  }

  void finish(const ExitStatus& status) override {
    if (!status.success()) return;
    if (verb_ == Verb::check) return emit(ConnectionStatus{}.to_message());
    if (tap_.memory.messages().empty()) tap_.memory.add(decoder_.new_schemas());
    if (document_.empty() && tap_.memory.messages().empty()) {
      throw Error(ErrorKind::protocol,
                  "it printed neither a Singer catalog nor a SCHEMA message. If it is no tap, set "
                  "its protocol to airbyte");
    }
    tap_.catalog = document_.empty() ? singer::TapCatalog() : singer::TapCatalog(parse_document());
    for (const Json& message : tap_.memory.messages()) tap_.catalog.learn(message);
    tap_.catalog.add_metadata(
        [&](const StreamId& stream) { return settings_for(tap_.connection, stream).metadata; });
    Catalog catalog = tap_.catalog.catalog();
    for (Stream& stream : catalog.streams) {
      for (const std::string& glob : tap_.passed_over) {
        stream.hints.named_only |= matches_stream(glob, stream.id);
      }
    }
    emit(make_message("CATALOG", "catalog", catalog.to_json()));
  }

 private:
  Json parse_document() const {
    try {
      return Json::parse(document_);
    } catch (const Error& error) {
      throw error.within("--discover must print one JSON document");
    }
  }

  Tap& tap_;
  Verb verb_ = Verb::check;
  std::string document_;
  singer::TapCatalog announced_;
  singer::TapDecoder decoder_{announced_, {}, {}};
};

/// A destination's tables are fixed when a run starts. So once a SCHEMA outgrows the catalog,
/// nothing more is passed on: the rest of the output is read only for its schemas, and the run
/// fails in a way that is retried.
class ReadWire : public TranslatingWire {
 public:
  explicit ReadWire(Tap& tap) : tap_(tap) {}

  std::optional<std::vector<std::string>> arguments(const Request& request,
                                                    const RequestFiles& files) override {
    const ConfiguredCatalog chosen = start_run(request);
    std::vector<std::string> words{"--config", files.config_path};
    const std::string selection = files.write("catalog.json", tap_.catalog.selection(chosen));
    // Old taps accept both options and read only the second.
    for (const char* option : {"--catalog", "--properties"}) {
      if (tap_.plugin.accepts(option)) words.insert(words.end(), {option, selection});
    }
    const Json& state = decoder_->starting_state();
    if (!state.is_null()) words.insert(words.end(), {"--state", files.write("state.json", state)});
    return words;
  }

  void receive(std::string_view line) override {
    batch_ = decoder_->decode(line, output());
    next_file_ = 0;
    remember_schemas();
  }

  /// Meltano's SDK exits 0 after SIGTERM or SIGINT, and this line is the only sign of it.
  void overhear(std::string_view line) override {
    stopped_ = stopped_ || line.find("Gracefully shutting down...") != std::string_view::npos;
  }

  void finish(const ExitStatus& status) override {
    if (!status.success()) return;
    if (stopped_) {
      throw Error(ErrorKind::system,
                  "a signal stopped it before it had read everything. Run the sync again");
    }
    if (remembered_ > 0) {
      throw Error(
          ErrorKind::transient,
          "its schemas grew during the read. They are noted, and the next attempt uses them");
    }
    decoder_->finish(output());
  }

  bool needs_another_run() const override { return full_refreshes_wait_; }

  std::optional<std::string_view> next() override {
    while (true) {
      if (const auto line = TranslatingWire::next()) return line;
      if (!batch_) return std::nullopt;
      advance_batch();
    }
  }

 private:
  /// Returns the streams of this run. A tap reads a child stream only for the parents that it
  /// reads, so a bookmark of one stream can cut another short. Full refreshes therefore get a
  /// second run, with no state at all.
  ConfiguredCatalog start_run(const Request& request) {
    ConfiguredCatalog chosen = request.catalog;
    tap_.catalog.prefer(chosen);
    if (std::exchange(full_refreshes_wait_, false)) {
      std::erase_if(chosen.streams, std::mem_fn(&ConfiguredStream::incremental));
      decoder_.emplace(tap_.catalog, chosen, Json());
      decoder_->drop_states();
      return chosen;
    }
    decoder_.emplace(tap_.catalog, chosen, request.state.shared);
    if (decoder_->starting_state().is_null()) return chosen;
    full_refreshes_wait_ =
        std::erase_if(chosen.streams, std::not_fn(&ConfiguredStream::incremental)) > 0;
    decoder_->leave_out_full_refreshes();
    return chosen;
  }

  void remember_schemas() {
    const std::vector<Json>& schemas = decoder_->new_schemas();
    if (schemas.empty()) return;
    batch_.reset();
    file_.reset();
    output().clear();
    for (; remembered_ < schemas.size(); ++remembered_) {
      if (remembered_ == 0) {
        log(LogLevel::info, fmt::format("the schema of stream '{}' has grown; reading on to learn "
                                        "of other changes",
                                        schemas[0]["stream"].text()));
      }
      tap_.memory.add({schemas[remembered_]});
    }
  }

  /// One line at a time, so that a batch of any size takes little memory.
  void advance_batch() {
    if (!file_ && next_file_ == batch_->paths.size()) return batch_.reset();
    if (!file_) file_.emplace(fs::path(tap_.connection.folder) / batch_->paths[next_file_++]);
    const auto line = file_->next_line();
    if (!line) return file_.reset();
    try {
      decoder_->decode_batch_line(*batch_, *line, output());
    } catch (const Error& error) {
      throw error.within("a BATCH record is broken at " + file_->position());
    }
    remember_schemas();
  }

  Tap& tap_;
  std::optional<singer::TapDecoder> decoder_;
  std::size_t remembered_ = 0;
  bool full_refreshes_wait_ = false;
  bool stopped_ = false;
  std::optional<singer::Batch> batch_;
  std::size_t next_file_ = 0;
  std::optional<BatchFile> file_;
};

class TapWires : public WireFactory {
 public:
  explicit TapWires(const WireContext& context)
      : tap_{SingerPlugin(context), SchemaMemory(context), context.connection,
             context.passed_over} {}

  std::unique_ptr<Wire> open(Verb verb) override {
    if (verb == Verb::spec) return make_spec_wire(tap_.plugin.spec());
    if (verb == Verb::read) return std::make_unique<ReadWire>(tap_);
    return std::make_unique<DiscoveryWire>(tap_);
  }

 private:
  Tap tap_;
};

}  // namespace

std::unique_ptr<WireFactory> make_tap_wires(const WireContext& context) {
  return std::make_unique<TapWires>(context);
}

}  // namespace culvert::orchestrator
