#pragma once

#include <optional>
#include <string>

#include "support/lock_wait.hpp"

namespace culvert::mysql {

enum class TlsMode { disabled, preferred, required, verified };

/// Where and how to connect. What is empty is left to the option files, such as ~/.my.cnf.
struct Server {
  std::string host;
  unsigned port = 0;
  std::string socket;
  std::string user;
  std::optional<std::string> password;
  std::string database;

  TlsMode tls = TlsMode::preferred;
  std::string tls_authority;
  std::string tls_certificate;
  std::string tls_key;

  LockWait wait;

  /// From the settings `url` and `lock_timeout`. Throws a configuration Error, which never shows
  /// the password.
  static Server from_config(const Json& config);
};

}  // namespace culvert::mysql
