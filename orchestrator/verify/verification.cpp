#include "orchestrator/verify/verification.hpp"

#include <algorithm>

#include "orchestrator/connector/connector_process.hpp"
#include "orchestrator/verify/answer_checks.hpp"
#include "orchestrator/verify/read_check.hpp"
#include "orchestrator/verify/write_check.hpp"
#include "protocol/config_check.hpp"

namespace culvert::orchestrator {
namespace {

/// A shorter secret turns up in innocent text.
constexpr std::size_t min_telling_secret_bytes = 6;

class Verification {
 public:
  Verification(Connector& connector, const std::function<void(const VerifiedStep&)>& report)
      : connector_(connector), report_(report) {}

  void run() {
    SpecCheck spec;
    step("spec", {Verb::spec}, spec);
    if (!spec.answer()["connectionSpecification"].is_object()) return;
    connector_.use_spec(spec.answer());
    connector_.prepare();
    secrets_ = secrets_in(connector_.config().value(), connector_.spec());
    std::erase_if(secrets_, [](auto& secret) { return secret.size() < min_telling_secret_bytes; });

    StatusCheck status;
    step("check", {Verb::check}, status);
    if (status.answer()["status"] == "FAILED") return;
    const bool is_source = connector_.endpoint().role == Role::source;
    const auto transfer = is_source ? verify_source() : verify_destination();
    if (connector_.endpoint().protocol == Protocol::airbyte) verify_refusals(transfer);
  }

 private:
  /// Each returns the request that moves data, if it got that far.
  std::optional<Request> verify_source(bool may_repeat = true) {
    CatalogCheck discovery;
    step("discover", {Verb::discover}, discovery);
    Request read{Verb::read, catalog_to_read(discovery.catalog())};
    if (read.catalog.streams.empty()) return std::nullopt;

    ReadCheck first(read.catalog);
    try {
      run_process(read, first);
    } catch (const Error& error) {
      // A tap's schemas outgrew its catalog; as in a sync, the next discovery includes them.
      if (error.kind() != ErrorKind::transient || !may_repeat) throw;
      return verify_source(false);
    }
    report("read", first);
    if (first.records() > 0 && !first.findings().has_breach()) verify_restraint(read);
    if (std::ranges::none_of(read.catalog.streams, &ConfiguredStream::incremental)) return read;
    // In this order, because a source that reads a log may discard what a state has passed.
    if (first.has_records_after_early_state()) {
      ResumeCheck resumed(read.catalog, first, ResumeCheck::From::early_state);
      step("resume from the first state", {Verb::read, read.catalog, first.early_state()}, resumed);
    }
    if (!first.final_state().empty()) {
      ResumeCheck resumed(read.catalog, first, ResumeCheck::From::final_state);
      step("resume from the last state", {Verb::read, read.catalog, first.final_state()}, resumed);
    }
    return read;
  }

  /// Before any read from a state, which may let a source discard a part of its log.
  void verify_restraint(const Request& whole) {
    // A tap may send the parents of a stream, and Culvert drops those.
    if (whole.catalog.streams.size() > 1 && connector_.endpoint().protocol == Protocol::airbyte) {
      Request one = whole;
      one.catalog.streams.resize(1);
      SelectionCheck selection(one.catalog);
      step("read one stream", one, selection);
    }
    const Json& config = connector_.config().value();
    if (with_wrong_secrets(config, connector_.spec()) == config) return;
    Request refused = whole;
    refused.wrong_secrets = true;
    WrongSecretCheck refusal;
    step("read with a wrong secret", refused, refusal);
  }

  std::optional<Request> verify_destination() {
    Request write{Verb::write, catalog_to_write(connector_.spec())};
    WriteCheck whole(write.catalog, true);
    step("write", write, whole, whole.input());
    if (Capabilities::from_spec(connector_.spec()).state) {
      WriteCheck cut_short(write.catalog, false);
      step("write without COMPLETE", write, cut_short, cut_short.input());
    }
    return write;
  }

  void verify_refusals(std::optional<Request> transfer) {
    const Json& settings = connector_.spec()["connectionSpecification"];
    const std::vector<std::string> required = settings["required"].texts();
    const auto name = std::ranges::find_if(required, [&](const std::string& candidate) {
      return !settings["properties"][candidate].contains("default");
    });
    if (name == required.end()) return;
    const std::string cause = fmt::format("without the required setting '{}'", *name);
    const auto refuse = [&](Request request) {
      request.withheld_setting = *name;
      RefusalCheck refusal(cause, request.verb == Verb::check);
      step(fmt::format("{} with a bad config", verb_names[request.verb]), request, refusal);
    };
    refuse({Verb::check});
    // A `write` that wrongly went ahead could overwrite something.
    if (transfer && transfer->verb == Verb::read) refuse(*transfer);
  }

  void step(std::string name, const Request& request, Check& check,
            const std::vector<std::string>& input = {}) {
    run_process(request, check, input);
    report(std::move(name), check);
  }

  void report(std::string name, Check& check) {
    report_({std::move(name), check.summary(), check.findings()});
  }

  void run_process(const Request& request, Check& check,
                   const std::vector<std::string>& input = {}) {
    ConnectorProcess process(connector_, request);
    std::int64_t lines = 0;
    process.watch_output([&](std::string_view line) { check.findings().point_at(++lines, line); });
    for (const std::string& message : input) process.send(std::string_view(message));
    process.close_input();
    while (!process.status()) {
      process.pump();
      take_messages(process, check);
      check.findings().point_at_nothing();
      process.require_progress();
      if (!process.status()) wait_for_events();
    }
    check.finish({process.status()->success(), process.status()->describe()});
  }

  void take_messages(ConnectorProcess& process, Check& check) {
    while (true) {
      try {
        const Message* const message = process.next();
        if (message == nullptr) return;
        process.note_progress();
        check.take(message->line);
        look_for_secrets(*message, check);
      } catch (const Error& error) {
        if (error.kind() != ErrorKind::protocol) throw;
        check.reject(error);
      }
    }
  }

  void look_for_secrets(const Message& message, Check& check) const {
    if (message.type == MessageType::record || message.type == MessageType::control) return;
    for (const std::string& secret : secrets_) {
      if (message.line.find(secret) == std::string_view::npos) continue;
      check.findings().advise("a secret setting was printed",
                              "leave it out; not every orchestrator masks it");
    }
  }

  Connector& connector_;
  const std::function<void(const VerifiedStep&)>& report_;
  std::vector<std::string> secrets_;
};

}  // namespace

void verify_connector(Connector& connector,
                      const std::function<void(const VerifiedStep&)>& report) {
  Verification(connector, report).run();
}

}  // namespace culvert::orchestrator
