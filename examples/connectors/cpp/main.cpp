// A source for the lines of a growing text file, on Culvert's SDK.

#include <algorithm>
#include <fstream>

#include "connectors/sdk/config.hpp"
#include "connectors/sdk/connector.hpp"

namespace {

using namespace culvert;

std::ifstream open_file(const Json& config) {
  const std::string& path = config["path"].text();
  std::ifstream file(path);
  if (!file) throw errno_error("cannot read " + path, ErrorKind::configuration);
  return file;
}

class LinesSource : public Source {
 public:
  Json spec() const override {
    return make_spec(R"({
      "title": "Lines",
      "required": ["path"],
      "properties": {"path": {"type": "string", "description": "The text file to read."}}
    })");
  }

  void check(const Json& config, Emitter& /*out*/) override { open_file(config); }

  Catalog discover(const Json& /*config*/, Emitter& /*out*/) override {
    const Json fields = Json::object(
        {{"number", schema_of(ValueType::integer)}, {"text", schema_of(ValueType::text)}});
    return {{{.id = {"lines"},
              .json_schema = Json::object({{"type", "object"}, {"properties", fields}}),
              .supports_incremental = true,
              .source_defined_cursor = true,
              .default_cursor = {"number"},
              .primary_key = {{"number"}}}}};
  }

  void read(const Json& config, const ConfiguredCatalog& catalog, const SavedState& state,
            Emitter& out) override {
    for (const ConfiguredStream& stream : catalog.streams) {
      out.read_stream(stream.id(), catalog.options, [&] {
        const std::int64_t seen = state.of(stream.id())["number"].integer().value_or(0);
        std::ifstream file = open_file(config);
        std::int64_t number = 0;
        // A line that is still being written waits for the next run.
        for (std::string text; std::getline(file, text) && !file.eof();) {
          if (++number <= seen) continue;
          out.record(stream.id(), Json::object({{"number", number}, {"text", text}}));
        }
        if (file.bad()) throw errno_error("cannot read " + config["path"].text());
        out.checkpoint(stream.id(), Json::object({{"number", std::max(seen, number)}}));
      });
    }
  }
};

}  // namespace

int main(int argc, char** argv) {
  LinesSource source;
  return run_connector(source, argc, argv);
}
