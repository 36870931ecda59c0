#pragma once

#include <map>
#include <string>
#include <vector>

#include "connectors/lake/destination/target.hpp"
#include "connectors/lake/manifest_log.hpp"
#include "connectors/sdk/emitter.hpp"
#include "support/digest.hpp"

namespace culvert::lake {

/// What one commit does.
struct Commit final : StateStore {
  struct FolderChange {
    Folder next;  ///< Without parts. Its version and commit are still those that it was planned on.
    bool replaces = false;
    std::map<std::string, std::string> parts;  ///< By path in the folder: where each is staged.
  };

  std::string id = random_hex(8);
  std::vector<FolderChange> folders;
  std::vector<StateRow> states;

  void advance_state(const StateRow& row) override { states.push_back(row); }
};

/// A lake's files and its manifest, which together go from one commit to the next.
///
/// Parts are staged where no reader looks. The manifest commits them, and only then are they moved
/// into place and the replaced ones deleted. Any later run completes those steps for a dead one.
class Lake {
 public:
  /// One file has no manifest, and reads as an empty lake.
  Lake(const Store& store, const Target& target, const RunOptions& run);

  const Manifest& manifest() const { return manifest_; }

  /// Throws a `locked` Error if another run has changed the same folders or state.
  void commit(const Commit& commit);

  /// Forgets the connection's state, and lets any other take its folders.
  void remove_connection(bool drops_parts);

  /// Makes the manifest that it finds the true one, whoever else was writing.
  void confirm();

  /// After either of those: brings the files into line with the manifest. Returns what was lost.
  std::vector<Warning> settle();

 private:
  void update(const std::function<void(Manifest&)>& change);
  std::vector<std::string> publish() const;
  void remove(const std::vector<std::string>& paths) const;

  const Store& store_;
  const RunOptions& run_;
  std::string root_;
  ManifestLog log_;
  Manifest manifest_;
};

}  // namespace culvert::lake
