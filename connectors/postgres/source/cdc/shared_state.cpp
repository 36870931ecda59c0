#include "connectors/postgres/source/cdc/shared_state.hpp"

#include "connectors/shared/extract/read.hpp"

namespace culvert::postgres_source::cdc {
namespace {

Lsn lsn_of(const Json& json) { return parse_lsn(json.text()).value_or(0); }

}  // namespace

bool Marker::is(const pgoutput::Begin& begin) const {
  return begin.transaction == transaction && begin.commit_lsn >= start && begin.commit_lsn < end &&
         begin.commit_micros >= earliest_micros && begin.commit_micros <= latest_micros;
}

void SharedState::continue_at(Lsn lsn) {
  // A snapshot's records come one before its LSN.
  if (lsn - 1 + offset < reached) offset = reached - (lsn - 1);
}

SharedState SharedState::from_json(const Json& json) {
  extract::require_known_state_version(json);
  SharedState state{.slot = json["slot"].text(),
                    .offset = lsn_of(json["offset"]),
                    .reached = lsn_of(json["reached"])};
  if (const Json& marker = json["marker"]; marker.is_object()) {
    state.marker = {lsn_of(marker["start"]), lsn_of(marker["end"]),
                    marker["earliest"].integer().value_or(0),
                    marker["latest"].integer().value_or(0),
                    static_cast<std::uint32_t>(marker["transaction"].integer().value_or(0))};
  }
  return state;
}

Json SharedState::to_json() const {
  Json json = Json::object({{"version", extract::state_version},
                            {"slot", slot},
                            {"offset", format_lsn(offset)},
                            {"reached", format_lsn(reached)}});
  if (!marker) return json;
  return json.set("marker", Json::object({{"start", format_lsn(marker->start)},
                                          {"end", format_lsn(marker->end)},
                                          {"earliest", marker->earliest_micros},
                                          {"latest", marker->latest_micros},
                                          {"transaction", marker->transaction}}));
}

}  // namespace culvert::postgres_source::cdc
