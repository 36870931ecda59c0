#include "orchestrator/wire/wire.hpp"

#include <filesystem>
#include <utility>

#include "orchestrator/wire/singer.hpp"
#include "protocol/messages.hpp"

namespace culvert::orchestrator {
namespace {

class AirbyteWire : public Wire {
 public:
  std::optional<std::vector<std::string>> arguments(const Request& request,
                                                    const RequestFiles& files) override {
    std::vector<std::string> words{std::string(verb_names[request.verb])};
    if (request.verb != Verb::spec) words.insert(words.end(), {"--config", files.config_path});
    // The suffix matters: some connectors evaluate any other file as JavaScript.
    if (request.verb >= Verb::read) {
      words.insert(words.end(),
                   {"--catalog", files.write("catalog.json", request.catalog.to_json())});
    }
    if (!request.state.empty()) {
      words.insert(words.end(), {"--state", files.write("state.json", request.state.to_json())});
    }
    if (request.stored) {
      words.insert(words.end(),
                   {"--stored", files.write("stored.json", request.stored->to_message())});
    }
    return words;
  }

  void receive(std::string_view line) override { line_ = line; }

  std::optional<std::string_view> next() override { return std::exchange(line_, std::nullopt); }

  void send(std::string_view message, std::string& input) override {
    // Room for both at once, or a huge record would be copied again for its line break.
    input.reserve(input.size() + message.size() + 1);
    input.append(message).push_back('\n');
  }

 private:
  std::optional<std::string_view> line_;
};

class SpecWire : public TranslatingWire {
 public:
  explicit SpecWire(const Json& spec) { emit(make_message("SPEC", "spec", spec)); }

  std::optional<std::vector<std::string>> arguments(const Request& /*request*/,
                                                    const RequestFiles& /*files*/) override {
    return std::nullopt;
  }
  void receive(std::string_view /*line*/) override {}
};

class AirbyteWires : public WireFactory {
 public:
  std::unique_ptr<Wire> open(Verb /*verb*/) override { return std::make_unique<AirbyteWire>(); }
};

}  // namespace

std::optional<std::string_view> TranslatingWire::next() {
  const std::size_t end = output_.find('\n', taken_);
  if (end == std::string::npos) {
    output_.clear();
    taken_ = 0;
    return std::nullopt;
  }
  const std::size_t start = std::exchange(taken_, end + 1);
  return std::string_view(output_).substr(start, end - start);
}

std::unique_ptr<Wire> make_spec_wire(const Json& spec) { return std::make_unique<SpecWire>(spec); }

std::unique_ptr<WireFactory> make_wires(const WireContext& context) {
  const Endpoint& endpoint = context.endpoint;
  if (endpoint.protocol == Protocol::singer) {
    return endpoint.role == Role::source ? make_tap_wires(context) : make_target_wires(context);
  }
  return std::make_unique<AirbyteWires>();
}

}  // namespace culvert::orchestrator
