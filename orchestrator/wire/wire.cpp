#include "orchestrator/wire/wire.hpp"

#include <utility>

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

}  // namespace

std::unique_ptr<Wire> make_wire(const Endpoint& endpoint) {
  if (endpoint.protocol == Protocol::airbyte) return std::make_unique<AirbyteWire>();
  throw Error(ErrorKind::configuration, "this build cannot speak the {} protocol",
              protocol_names[endpoint.protocol]);
}

}  // namespace culvert::orchestrator
