#pragma once

#include <optional>
#include <string>

namespace culvert::orchestrator {

/// The content of a URL or a file; empty if there is none. It tries again where that may help.
/// Throws an Error that names the location and the cause.
std::optional<std::string> download(const std::string& location);

/// Throws a protocol Error unless the bytes are a zip archive of a sensible size, all of whose
/// names stay inside it. `location` is for the message.
void require_safe_archive(const std::string& bytes, const std::string& location);

}  // namespace culvert::orchestrator
