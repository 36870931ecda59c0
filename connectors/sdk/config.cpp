#include "connectors/sdk/config.hpp"

#include "protocol/extensions.hpp"

namespace culvert {

Json make_spec(std::string_view schema) {
  Json settings = Json::object({{"$schema", "http://json-schema.org/draft-07/schema#"},
                                {"type", "object"},
                                {"additionalProperties", false}});
  settings.merge(Json::parse(schema));
  Json spec = Json::object({{"protocol_version", "0.2.0"}, {"connectionSpecification", settings}});
  return spec.set(extension_key, Json::object());
}

}  // namespace culvert
