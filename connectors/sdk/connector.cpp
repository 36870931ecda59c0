#include "connectors/sdk/connector.hpp"

#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <functional>
#include <map>

#include "protocol/config_check.hpp"
#include "support/files.hpp"

namespace culvert {
namespace {

class Arguments {
 public:
  Arguments(int argc, char** argv) {
    for (int i = 1; i < argc; ++i) {
      const std::string word = argv[i];
      if (!word.starts_with("--")) {
        if (command_.empty()) command_ = word;
      } else if (const std::size_t equals = word.find('='); equals != std::string::npos) {
        options_[word.substr(0, equals)] = word.substr(equals + 1);
      } else {
        const bool takes_file =
            word == "--config" || word == "--catalog" || word == "--state" || word == "--stored";
        options_[word] = takes_file && i + 1 < argc ? argv[++i] : "";
      }
    }
  }

  const std::string& command() const { return command_; }
  bool has(const std::string& option) const { return options_.contains(option); }

  Json file(const std::string& option) const {
    if (!has(option) || options_.at(option).empty()) {
      throw Error(ErrorKind::configuration, "{} needs {} FILE", command_, option);
    }
    return read_json_file(options_.at(option));
  }

  Json config(const Connector& connector) const {
    return checked_config(file("--config"), connector.spec());
  }

  ConfiguredCatalog catalog(Emitter& out) const {
    ConfiguredCatalog catalog = ConfiguredCatalog::from_json(file("--catalog"));
    out.follow_warning_settings(catalog);
    return catalog;
  }

 private:
  std::string command_;
  std::map<std::string, std::string> options_;
};

using Commands = std::map<std::string, std::function<void(const Arguments&, Emitter&)>>;

void check(Connector& connector, const Arguments& arguments, Emitter& out) {
  try {
    connector.check(arguments.config(connector), out);
    out.send(ConnectionStatus{}.to_message());
  } catch (const Error& error) {
    out.send(ErrorTrace{error}.to_message());
    out.send(ConnectionStatus{false, error.what()}.to_message());
  }
}

int run(Connector& connector, Commands commands, const char* usage, int argc, char** argv) {
  commands["spec"] = [&](const Arguments&, Emitter& out) {
    out.send(make_message("SPEC", "spec", connector.spec()));
  };
  commands["check"] = [&](const Arguments& arguments, Emitter& out) {
    check(connector, arguments, out);
  };
  const Arguments arguments(argc, argv);
  const auto command = commands.find(arguments.command());
  if (command == commands.end()) {
    fmt::print(stderr,
               "{} is a connector, which `culvert` runs. Its commands:\n"
               "  spec\n  check --config FILE\n{}",
               argv[0], usage);
    return arguments.has("--help") ? 0 : 2;
  }

  // A closed pipe or a file size limit is then an error like any other, and destructors clean up.
  std::signal(SIGPIPE, SIG_IGN);
  std::signal(SIGXFSZ, SIG_IGN);
  Emitter out(STDOUT_FILENO);
  try {
    command->second(arguments, out);
    out.flush();
    return 0;
  } catch (const std::exception& exception) {
    out.report_failure(as_error(exception));
    return 1;
  }
}

}  // namespace

Inspection Destination::inspect(const Json& /*config*/, const ConfiguredCatalog& /*catalog*/) {
  throw Error(ErrorKind::configuration, "this destination holds no state to inspect");
}

int run_connector(Source& source, int argc, char** argv) {
  Commands commands;
  commands["discover"] = [&](const Arguments& arguments, Emitter& out) {
    const Json config = arguments.config(source);
    const auto stored =
        Inspection::from_message(arguments.has("--stored") ? arguments.file("--stored") : Json());
    const Catalog catalog =
        stored ? source.rediscover(config, *stored, out) : source.discover(config, out);
    out.send(make_message("CATALOG", "catalog", catalog.to_json()));
  };
  commands["read"] = [&](const Arguments& arguments, Emitter& out) {
    const Json state = arguments.has("--state") ? arguments.file("--state") : Json();
    source.read(arguments.config(source), arguments.catalog(out), SavedState::from_json(state),
                out);
    out.throw_first_stream_failure();
  };
  return run(source, std::move(commands),
             "  discover --config FILE\n  read --config FILE --catalog FILE [--state FILE]\n", argc,
             argv);
}

int run_connector(Destination& destination, int argc, char** argv) {
  Commands commands;
  commands["write"] = [&](const Arguments& arguments, Emitter& out) {
    const ConfiguredCatalog catalog = arguments.catalog(out);
    MessageReader input(STDIN_FILENO, catalog, arguments.has("--complete-on-eof"));
    destination.write(arguments.config(destination), catalog, input, out);
  };
  commands["inspect"] = [&](const Arguments& arguments, Emitter& out) {
    const Inspection inspection =
        destination.inspect(arguments.config(destination), arguments.catalog(out));
    for (const Warning& warning : inspection.warnings) out.warn(warning);
    out.send(inspection.to_message());
  };
  return run(destination, std::move(commands),
             "  write --config FILE --catalog FILE [--complete-on-eof]\n"
             "  inspect --config FILE --catalog FILE\n",
             argc, argv);
}

}  // namespace culvert
