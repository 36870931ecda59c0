#include "connectors/shared/extract/standing_warnings.hpp"

#include <algorithm>
#include <utility>

namespace culvert::extract {
namespace {

/// They share a remedy, so more would only grow the state.
constexpr std::size_t max_kept = 20;

}  // namespace

StandingWarnings::StandingWarnings(const StreamId& stream, const Json& saved, Emitter& out)
    : out_(out) {
  for (const Json& item : saved.items()) {
    warnings_.push_back({parse_warning_code(item["code"].text()), stream, item["message"].text()});
  }
}

void StandingWarnings::add(const Warning& warning) {
  out_.warn(warning);
  const bool known = std::ranges::count(warnings_, warning.message, &Warning::message) > 0;
  if (!known && !out_.accepts(warning) && warnings_.size() < max_kept) warnings_.push_back(warning);
}

void StandingWarnings::repeat() {
  for (const Warning& warning : std::exchange(warnings_, {})) add(warning);
}

Json StandingWarnings::to_json() const {
  Json json;
  for (const Warning& warning : warnings_) {
    json.push_back(Json::object({{"code", to_string(warning.code)}, {"message", warning.message}}));
  }
  return json;
}

std::string reread_advice(const ConfiguredStream& stream) {
  return "run " +
         command_for(is_keyed(stream.load_mode()) ? "sync --full-refresh" : "reset", stream.id());
}

}  // namespace culvert::extract
