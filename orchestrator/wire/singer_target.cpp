#include <algorithm>

#include "orchestrator/wire/singer.hpp"
#include "orchestrator/wire/singer_plugin.hpp"
#include "protocol/messages.hpp"
#include "protocol/singer/target_codec.hpp"
#include "protocol/temporal.hpp"

namespace culvert::orchestrator {
namespace {

class TargetWire : public TranslatingWire {
 public:
  explicit TargetWire(const SingerPlugin& plugin) : plugin_(plugin) {}

  std::optional<std::vector<std::string>> arguments(const Request& request,
                                                    const RequestFiles& files) override {
    verb_ = request.verb;
    codec_.emplace(request.catalog, epoch_millis_now());
    warn_of_overwrites(request.catalog);
    return std::vector<std::string>{"--config", files.config_path};
  }

  void receive(std::string_view line) override { codec_->decode(line, output()); }

  /// A target is checked by running it on an empty input.
  void finish(const ExitStatus& status) override {
    if (verb_ == Verb::check && status.success()) emit(ConnectionStatus{}.to_message());
  }

  void send(std::string_view message, std::string& input) override {
    codec_->encode(message, input);
  }

 private:
  void warn_of_overwrites(const ConfiguredCatalog& catalog) {
    if (plugin_.has_capability("activate-version") ||
        std::ranges::count(catalog.streams, LoadMode::replace, &ConfiguredStream::load_mode) == 0) {
      return;
    }
    emit(Warning{WarningCode::stale_rows,
                 {},
                 "this target does not declare ACTIVATE_VERSION, so an overwrite may leave the "
                 "earlier rows in place"}
             .to_message());
  }

  const SingerPlugin& plugin_;
  Verb verb_ = Verb::check;
  std::optional<singer::TargetCodec> codec_;
};

class TargetWires : public WireFactory {
 public:
  explicit TargetWires(const WireContext& context) : plugin_(context) {}

  std::unique_ptr<Wire> open(Verb verb) override {
    if (verb != Verb::spec) return std::make_unique<TargetWire>(plugin_);
    return make_spec_wire(as_target_spec(plugin_.spec()));
  }

 private:
  SingerPlugin plugin_;
};

}  // namespace

Json as_target_spec(Json spec) {
  // With our key in its spec, a destination is offered `table:`.
  Capabilities{.schemas = true}.add_to(spec);
  return spec.set("supported_destination_sync_modes",
                  Json::array({"overwrite", "append", "append_dedup"}));
}

std::unique_ptr<WireFactory> make_target_wires(const WireContext& context) {
  return std::make_unique<TargetWires>(context);
}

}  // namespace culvert::orchestrator
