#pragma once

#include <string_view>

#include "protocol/catalog.hpp"
#include "protocol/singer/tap_catalog.hpp"

namespace culvert::singer {

/// A tap's one state, adjusted so that no bookmark is ahead of the rows that were loaded.
class Bookmarks {
 public:
  /// `catalog` must outlive it.
  Bookmarks(const TapCatalog& catalog, const ConfiguredCatalog& chosen, Json saved);

  /// The `--state` file; null for none. Streams that are read in full have no bookmarks in it: a
  /// tap would resume from one, and the fragment would replace the table.
  const Json& start() const { return start_; }

  /// For a stream that the tap sends although it was not chosen. Its bookmark moves on, since other
  /// streams may depend on it, and is put back by the run that chooses it.
  void note_dropped_records(std::string_view stream);
  /// The value of a STATE message, with what those later runs need.
  Json to_save(Json value) const;

 private:
  const TapCatalog& catalog_;
  Json start_;
  Json held_;  ///< By stream: the bookmarks from before its records were first dropped.
};

}  // namespace culvert::singer
