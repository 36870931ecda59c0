#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/json.hpp"

namespace culvert::orchestrator {

/// Values that no output may show.
class Secrets {
 public:
  void add(std::string_view secret);
  /// Adds what is secret whatever a spec says: passwords in URLs, and settings named like secrets.
  void add_evident(const Json& config);

  /// `text` with "***" for each secret, even a URL-encoded or JSON-escaped one, and for the
  /// password of any URL.
  std::string mask(std::string_view text) const;

 private:
  void add_all(const Json& value);

  std::vector<std::string> secrets_;
};

/// Whether a setting's name suggests one secret or several.
bool names_secrets(std::string_view name);
/// Whether a setting's name suggests a secret, as "password" and "api_key" do.
bool is_secret_name(std::string_view name);
/// Whether a setting's name has one of these lower-case endings, whatever its case, "_" and "-".
bool name_ends_with(std::string_view name, std::initializer_list<std::string_view> endings);

/// The passwords in the URLs and libpq connection strings within `text`, as slices of it.
std::vector<std::string_view> find_passwords(std::string_view text);
/// The same for where a connector comes from. There a token may stand for the user, or be in a
/// query.
std::vector<std::string_view> find_credentials(std::string_view location);

}  // namespace culvert::orchestrator
