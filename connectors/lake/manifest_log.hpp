#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "connectors/lake/manifest.hpp"
#include "connectors/lake/store/store.hpp"

namespace culvert::lake {

/// A lake's manifest in its store, where it is replaced only if no one else has replaced it.
///
/// Arrow's file systems have no conditional write, so this makes one of writing and listing, as
/// Paxos does on a shared disk. A writer claims a ticket above all that it sees, reads the manifest
/// with the highest ticket, and writes the next under its own. If a listing then shows no higher
/// claim, every later writer will start from that manifest. Otherwise it begins again, and finds
/// by the change's id whether its rival has taken the change over. So a dead writer holds no lock,
/// and no clock matters. The store must list a file as soon as it is written.
class ManifestLog {
 public:
  /// `root` is the lake's folder.
  ManifestLog(const Store& store, const std::string& root);

  bool exists() const { return !entries().empty(); }

  /// The latest, or an empty one. A writer that is at work may yet overturn it, so nothing may be
  /// moved or deleted on its word.
  Manifest read() const;

  /// Applies `change` exactly once, and returns a manifest that has it for good. It may call
  /// `change` several times. Throws a `commit_unknown` Error if the change may have been stored.
  Manifest update(const std::function<void(Manifest&)>& change) const;

 private:
  /// In the order of their tickets.
  std::vector<std::string> entries() const;
  /// Empty if a writer has removed it since it was listed.
  std::optional<Manifest> load(const std::vector<std::string>& listed) const;
  void remove_all_but(const std::string& name, const std::vector<std::string>& listed) const;

  const Store& store_;
  std::string folder_;
};

}  // namespace culvert::lake
