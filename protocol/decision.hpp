// The one rule for a stream whose settings, or tables, differ from those of its last run. Database
// destinations apply it to their own records, and the orchestrator for all other destinations.

#pragma once

#include <optional>
#include <string>

#include "protocol/load_settings.hpp"

namespace culvert {

/// What earlier runs have left of a stream.
struct StoredStream {
  enum class Rows {
    none,
    overwritten,  ///< A copy of one full read, which the source can give again.
    accumulated,  ///< Appended or merged, so they may be the only copy.
  };

  Rows rows = Rows::none;
  bool table_lost =
      false;  ///< The table that the state describes was dropped, or is not the target.
  FieldChoice choice;
  /// Empty for a destination that does not record them. Nothing is then refused.
  std::optional<LoadSettings> settings;
};

/// What this run asks for.
struct WantedStream {
  LoadSettings settings;
  bool truncates = false;    ///< The orchestrator asks that all earlier rows be discarded.
  bool culvert_runs = true;  ///< Other orchestrators keep the state themselves.
  bool rereads = false;      ///< The source starts from the beginning, whatever the state is.
  bool partial = false;      ///< The read is a sample or a backfill.
};

struct Decision {
  enum class Action {
    keep,     ///< The rows stay, and the read resumes.
    replace,  ///< The rows go in the commit.
    restart,  ///< The rows stay, and the read starts from the beginning.
    rebuild,  ///< The rows go in the commit, and the read starts from the beginning.
    refuse,   ///< The new rows would not suit the stored ones.
  };

  Action action = Action::keep;
  /// Such as "its key changed from [a] to [b]". It is why a run is refused; with any other action
  /// it says what the rows that stay hold against the user's wish, and is usually empty.
  std::string conflict;
  bool needs_reread = false;  ///< Of a refusal: a read from the beginning would be accepted.

  bool replaces_rows() const { return action == Action::replace || action == Action::rebuild; }
  bool forgets_state() const { return action == Action::restart || action == Action::rebuild; }
};

Decision decide(const StoredStream& stored, const WantedStream& wanted);

/// The conflict of a partial read.
inline constexpr std::string_view partial_read_conflict =
    "this run reads only some rows, and they would replace those already loaded. Give it another "
    "`table:` or destination, such as - for a preview";

}  // namespace culvert
