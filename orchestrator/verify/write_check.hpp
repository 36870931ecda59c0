#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "orchestrator/verify/check.hpp"
#include "protocol/catalog.hpp"

namespace culvert::orchestrator {

/// The one stream that a destination is tried with, in a mode that its spec lists.
ConfiguredCatalog catalog_to_write(const Json& spec);

/// A `write` of a few awkward records, with a STATE after each half.
class WriteCheck : public Check {
 public:
  /// Without `complete`, the input ends as if the source had been killed.
  WriteCheck(const ConfiguredCatalog& catalog, bool complete);

  /// The messages to send.
  const std::vector<std::string>& input() const { return input_; }

  void finish(const Exit& exit) override;
  std::string summary() const override;

 private:
  void on_message(MessageType type, const Json& message) override;
  void on_success() override;

  bool complete_;
  std::vector<std::string> input_;
  std::vector<Checkpoint> checkpoints_;
  std::size_t acknowledged_ = 0;
};

}  // namespace culvert::orchestrator
