// Our own messages travel as ANALYTICS traces, which every Airbyte tool accepts and ignores.
#pragma once

#include <string>
#include <string_view>

#include "protocol/extensions.hpp"
#include "protocol/messages.hpp"

namespace culvert {

inline Json extension_message(const std::string& name, Json payload) {
  Json message = trace_message("ANALYTICS", "analytics",
                               Json::object({{"type", "culvert_" + name}, {"value", ""}}));
  message.at("trace").at(extension_key).set(name, std::move(payload));
  return message;
}

/// Null if the message is another.
inline const Json& extension_payload(const Json& message, std::string_view name) {
  return message["trace"][extension_key][name];
}

}  // namespace culvert
