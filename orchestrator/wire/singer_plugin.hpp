#pragma once

#include <string>

#include "orchestrator/wire/wire.hpp"

namespace culvert::orchestrator {

/// What a tap or target says about itself. Singer has no counterpart of `spec`, but plugins on
/// Meltano's SDK answer `--about`, and most others `--help`.
class SingerPlugin {
 public:
  explicit SingerPlugin(const WireContext& context);

  /// A SPEC payload; it allows any config if the plugin does not describe its own.
  Json spec() const;
  bool has_capability(std::string_view name) const;
  /// Whether its help lists `option`. One that has no help is taken to know the usual ones.
  bool accepts(std::string_view option) const;

 private:
  Json about_;
  std::string help_;
};

}  // namespace culvert::orchestrator
