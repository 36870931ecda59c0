#include "connectors/mysql/source/cdc/shared_state.hpp"

#include "connectors/shared/extract/read.hpp"
#include "protocol/decimal.hpp"

namespace culvert::mysql_source::cdc {
namespace {

FilePlace place_of(const Json& json) {
  return {json["file"].text(), static_cast<std::uint64_t>(json["offset"].integer().value_or(0))};
}

Json json_of(const FilePlace& place) {
  return Json::object({{"file", place.file}, {"offset", place.offset}});
}

}  // namespace

std::int64_t FilePlace::file_number() const {
  return parse_integer(file.substr(file.rfind('.') + 1)).value_or(0);
}

bool FilePlace::is_before(const FilePlace& other) const {
  return file == other.file ? offset < other.offset : file_number() < other.file_number();
}

SharedState SharedState::from_json(const Json& json) {
  extract::require_known_state_version(json);
  SharedState state{.server = json["server"].text(),
                    .place = place_of(json),
                    .file_created = json["file_created"].integer().value_or(0),
                    .count = json["count"].integer().value_or(0),
                    .micros = json["micros"].integer().value_or(0)};
  if (json["gtids"].is_string()) state.gtids = binlog::GtidSet::parse(json["gtids"].text());
  for (const auto& [xid, place] : json["prepared"].members()) state.prepared[xid] = place_of(place);
  return state;
}

Json SharedState::to_json() const {
  Json json = Json::object({{"version", extract::state_version},
                            {"gtids", gtids ? Json(gtids->text()) : Json()},
                            {"server", server},
                            {"file_created", file_created},
                            {"count", count},
                            {"micros", micros}});
  json.merge(json_of(place));
  for (const auto& [xid, start] : prepared) json.at("prepared").set(xid, json_of(start));
  return json;
}

}  // namespace culvert::mysql_source::cdc
