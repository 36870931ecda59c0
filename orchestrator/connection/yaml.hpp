#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "protocol/error.hpp"
#include "protocol/json.hpp"

namespace culvert::orchestrator {

/// A YAML value that remembers where it was written. The one wrapper of yaml-cpp.
struct YamlNode {
  std::string key;     ///< Its name, if it is a member of a mapping.
  std::string origin;  ///< "culvert.yaml:12".
  Json value;          ///< A scalar; for a mapping or a list, an empty one.
  std::vector<YamlNode> children;

  Json to_json() const;

  template <typename... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw Error(ErrorKind::configuration, format, std::forward<Args>(args)...).within(origin);
  }
};

enum class RepeatedKeys { refuse, last_counts };

/// Only unquoted `true`, `false`, `null` and JSON's numbers are anything but text, so `no` and
/// `007` stay as written. Throws a configuration Error with the line.
YamlNode parse_yaml(const std::string& text, std::string_view file_name,
                    RepeatedKeys repeated = RepeatedKeys::refuse);

}  // namespace culvert::orchestrator
