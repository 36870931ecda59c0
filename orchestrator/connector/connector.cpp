#include "orchestrator/connector/connector.hpp"

#include "orchestrator/connection/short_form.hpp"
#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/connector/version_warnings.hpp"

namespace culvert::orchestrator {

Connector::Connector(const Connection& connection, Endpoint endpoint, Home& home,
                     WarningLog& warnings)
    : connection_(connection),
      home_(home),
      warnings_(warnings),
      endpoint_(std::move(endpoint)),
      name_(short_name(endpoint_)),
      config_(connection, endpoint_, home),
      recipe_(endpoint_, connection.folder, home) {
  // Where the spec is known, a wrong config is refused before anything is installed.
  if (Json known = recipe_.spec(); !known.is_null()) {
    spec_ = std::move(known);
  } else {
    wires();
  }
  warn_of_versions(connection, endpoint_, listing(), home, warnings);
}

const Launcher& Connector::launcher() {
  if (!launcher_) launcher_ = make_launcher(endpoint_, recipe_, connection_.folder, home_);
  return *launcher_;
}

WireFactory& Connector::wires() {
  if (wires_) return *wires_;
  const auto passed_over = listing() ? listing()->passed_over : std::vector<std::string>();
  wires_ = make_wires({connection_, endpoint_, launcher(), home_, passed_over});
  return *wires_;
}

std::string Connector::label() const {
  return fmt::format("{} {}", role_names[endpoint_.role], name_);
}

Json Connector::ask(const Request& request, std::string_view expected,
                    const std::function<bool(const Json&)>& is_answer) {
  // So that a wrong config is refused before anything is installed.
  if (request.verb != Verb::spec) prepare();
  ConnectorProcess process(*this, request);
  std::optional<Json> answer;
  process.run_to_end([&](const Message& message) {
    if (!answer && is_answer(message.json)) answer = message.json;
  });
  if (const auto failure = process.failure()) throw Error(*failure);
  if (!answer) {
    throw Error(ErrorKind::protocol, "{}: `{}` printed no {}", label(), verb_names[request.verb],
                expected);
  }
  return *answer;
}

const Json& Connector::spec() {
  if (!spec_) {
    spec_ = ask({Verb::spec}, "SPEC message",
                [](const Json& message) { return message["spec"].is_object(); })["spec"];
  }
  return *spec_;
}

void Connector::prepare() {
  if (prepared_) return;
  const Json& settings = spec();
  try {
    config_.apply_spec(settings, endpoint_.is_from_registry());
  } catch (const Error& error) {
    throw error.within(label());
  }
  prepared_ = true;
}

void Connector::check() {
  ask({Verb::check}, "CONNECTION_STATUS message",
      [](const Json& message) { return ConnectionStatus::from_message(message).has_value(); });
}

Catalog Connector::discover(std::optional<Inspection> stored) {
  const Json answer = ask({.verb = Verb::discover, .stored = std::move(stored)}, "CATALOG message",
                          [](const Json& message) { return message["catalog"].is_object(); });
  try {
    return Catalog::from_json(answer["catalog"]);
  } catch (const Error& error) {
    throw error.within(label());
  }
}

Inspection Connector::inspect(const ConfiguredCatalog& catalog) {
  return *Inspection::from_message(
      ask({Verb::inspect, catalog}, "inspection",
          [](const Json& message) { return Inspection::from_message(message).has_value(); }));
}

}  // namespace culvert::orchestrator
