#pragma once

#include <optional>
#include <string>
#include <vector>

#include "orchestrator/connection/connection.hpp"

namespace culvert::orchestrator {

enum class Runtime { bundled, manifest, pypi, image };
inline constexpr EnumNames<Runtime, 4> runtime_names{{"bundled", "manifest", "pypi", "image"}};

/// What a registry says of one version of a connector.
struct Listing {
  struct BreakingChange {
    std::string version;
    std::string message;
    std::string guide;  ///< A URL.
  };

  std::string end;  ///< Its short form, without a version.
  Role role = Role::source;
  std::string title;
  std::string version;  ///< On Meltano Hub, which has no versions, the variant.
  std::string pinned;   ///< The reference that names just this version.
  Runtime runtime = Runtime::image;
  std::string support;
  std::string license;
  std::string documentation;
  Json spec;
  std::vector<BreakingChange> breaking_changes;

  // The ways to run it. Each may be empty.
  std::string folder;  ///< Of its manifest, within the registry.
  std::string cdk;     ///< The requirement that runs the manifest.
  std::vector<std::string> pip_arguments;
  std::string executable;
  std::vector<std::string> python_versions;
  std::string image;

  std::vector<std::string> passed_over;  ///< Globs of the streams that are read only if named.
};

}  // namespace culvert::orchestrator
