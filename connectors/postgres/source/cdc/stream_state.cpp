#include "connectors/postgres/source/cdc/stream_state.hpp"

#include <algorithm>

namespace culvert::postgres_source::cdc {

StreamState StreamState::of(const CapturedTable& table, Oid publication_entry, Lsn lsn) {
  const Relation& relation = table.relation;
  StreamState state{.lsn = lsn,
                    .table = relation.oid,
                    .publication_entry = publication_entry,
                    .columns = Json::object(),
                    .last_attribute = relation.last_attribute};
  for (const extract::Column& column : relation.table.columns) {
    state.columns.members().emplace_back(column.name, relation.attributes.at(column.name).type);
  }
  for (const Leaf& leaf : table.leaves) state.leaves.insert(leaf.oid);
  return state;
}

std::string StreamState::unlogged_change(const CapturedTable& now) const {
  for (const extract::Column& column : now.relation.table.columns) {
    const Attribute& attribute = now.relation.attributes.at(column.name);
    if (columns.contains(column.name)) {
      if (columns[column.name].integer() == attribute.type) continue;
      return fmt::format("the column '{}' changed its type", column.name);
    }
    if (attribute.number <= last_attribute) {
      return fmt::format("the column '{}' was renamed or newly selected", column.name);
    }
    if (attribute.has_default || !column.nullable) {
      return fmt::format("the column '{}' was added with a default", column.name);
    }
  }
  for (const Leaf& leaf : now.leaves) {
    if (leaves.contains(leaf.oid) || !leaf.may_predate_parent) continue;
    return fmt::format("the partition {} was attached", leaf.sql_name);
  }
  return "";
}

bool StreamState::lost_partition(const CapturedTable& now) const {
  return std::ranges::any_of(
      leaves, [&](Oid leaf) { return std::ranges::count(now.leaves, leaf, &Leaf::oid) == 0; });
}

StreamState StreamState::from_json(const Json& json) {
  const std::optional<Lsn> lsn = parse_lsn(json["lsn"].text());
  if (!lsn) {
    throw Error(
        ErrorKind::configuration,
        "the saved state has no \"lsn\", so it is not from `replication: cdc`. Run `culvert "
        "reset` to read the stream from the start");
  }
  StreamState state{.lsn = *lsn,
                    .stale = json["stale"].boolean(),
                    .table = to_oid(json["table"].text()),
                    .publication_entry = to_oid(json["publication_entry"].text()),
                    .columns = json["columns"],
                    .last_attribute = json["last_attribute"].integer().value_or(0)};
  for (const Json& leaf : json["leaves"].items()) state.leaves.insert(to_oid(leaf.text()));
  return state;
}

Json StreamState::to_json() const {
  Json json = Json::object({{"lsn", format_lsn(lsn)},
                            {"table", table},
                            {"publication_entry", publication_entry},
                            {"columns", columns},
                            {"last_attribute", last_attribute},
                            {"leaves", Json::array()}});
  for (const Oid leaf : leaves) json.at("leaves").push_back(leaf);
  if (stale) json.set("stale", true);
  return json;
}

}  // namespace culvert::postgres_source::cdc
