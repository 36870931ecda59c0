#pragma once

#include <string>
#include <string_view>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

/// Reads an end written as one word: a URL, a path, or "KIND:REFERENCE".
Endpoint parse_short_form(const std::string& text, Role role);

/// The same, except that a bare word such as "postgres" or "source-file" names a bundled connector.
/// A name that says which end it is overrides `role`.
Endpoint parse_connector_name(const std::string& text, Role role);

/// A connector's name in logs, without folders and versions: "postgres", "tap.py".
std::string short_name(const Endpoint& endpoint);

/// Whether a third-party connector's name holds `word` where its kind belongs, as "tap-github" and
/// "meltanolabs-tap-postgres" hold "tap".
bool is_named_like(const Endpoint& endpoint, const std::string& word);

/// Whether `text` starts with http:// or https://.
bool is_url(std::string_view text);
/// A path or a URL as messages show it. A URL loses its query, which may hold a token.
std::string shown_location(const std::string& location);
/// Singer for what is named like a tap or a target, otherwise Airbyte.
Protocol usual_protocol(const Endpoint& endpoint);

}  // namespace culvert::orchestrator
