#include "connectors/postgres/source/cdc/stream_state.hpp"

#include <algorithm>

namespace culvert::postgres_source::cdc {
namespace {

std::map<Oid, std::int64_t> numbers_from(const Json& json) {
  std::map<Oid, std::int64_t> numbers;
  for (const auto& [oid, number] : json.members())
    numbers[to_oid(oid)] = number.integer().value_or(0);
  return numbers;
}

Json json_of(const std::map<Oid, std::int64_t>& numbers) {
  Json json = Json::object();
  for (const auto& [oid, number] : numbers)
    json.members().emplace_back(std::to_string(oid), number);
  return json;
}

}  // namespace

StreamState StreamState::of(const CapturedTable& table, Oid publication_entry, Lsn lsn) {
  const Relation& relation = table.relation;
  StreamState state{.lsn = lsn,
                    .table = relation.oid,
                    .publication_entry = publication_entry,
                    .columns = Json::object(),
                    .last_attribute = relation.last_attribute};
  for (const extract::Column& column : relation.table.columns) {
    const Attribute& attribute = relation.attributes.at(column.name);
    state.columns.members().emplace_back(column.name,
                                         Json::object({{"number", attribute.number},
                                                       {"type", attribute.type},
                                                       {"version", attribute.version}}));
  }
  for (const Leaf& leaf : table.leaves) state.leaves[leaf.oid] = leaf.file;
  for (const Partition& partition : table.partitions)
    state.partitions[partition.oid] = partition.link;
  return state;
}

std::string StreamState::unlogged_change(const CapturedTable& now) const {
  // VACUUM FULL and TRUNCATE do this too, so it counts only beside a change to a column.
  const bool rewritten = std::ranges::any_of(now.leaves, [&](const Leaf& leaf) {
    return leaves.contains(leaf.oid) && leaves.at(leaf.oid) != leaf.file;
  });
  for (const extract::Column& column : now.relation.table.columns) {
    const Attribute& attribute = now.relation.attributes.at(column.name);
    if (const Json& before = columns[column.name]; !before.is_null()) {
      if (before["number"].integer() != attribute.number) {
        return fmt::format("the column '{}' was replaced", column.name);
      }
      if (before["type"].integer() != attribute.type) {
        return fmt::format("the column '{}' changed its type", column.name);
      }
      if (!rewritten || before["version"].integer() == attribute.version) continue;
      return fmt::format("the column '{}' was altered", column.name);
    }
    if (attribute.number <= last_attribute) {
      return fmt::format("the column '{}' was renamed or newly selected", column.name);
    }
    const bool filled = std::ranges::any_of(now.leaves, [&](const Leaf& leaf) {
      return std::ranges::count(leaf.filled_columns, column.name) > 0;
    });
    if (attribute.has_default || !column.nullable || filled || rewritten) {
      return fmt::format("the column '{}' was added with a default", column.name);
    }
  }
  for (const Partition& partition : now.partitions) {
    const auto known = partitions.find(partition.oid);
    if (known == partitions.end() ? partition.may_predate_parent
                                  : known->second != partition.link) {
      return fmt::format("the partition {} was attached", partition.sql_name);
    }
  }
  return "";
}

bool StreamState::lost_partition(const CapturedTable& now) const {
  return std::ranges::any_of(leaves, [&](const auto& leaf) {
    return std::ranges::count(now.leaves, leaf.first, &Leaf::oid) == 0;
  });
}

StreamState StreamState::from_json(const Json& json) {
  const std::optional<Lsn> lsn = parse_lsn(json["lsn"].text());
  if (!lsn) {
    throw Error(
        ErrorKind::configuration,
        "the saved state has no \"lsn\", so it is not from `replication: cdc`. Run `culvert "
        "reset` to read the stream from the start");
  }
  return {.lsn = *lsn,
          .stale = json["stale"].boolean(),
          .table = to_oid(json["table"].text()),
          .publication_entry = to_oid(json["publication_entry"].text()),
          .columns = json["columns"],
          .last_attribute = json["last_attribute"].integer().value_or(0),
          .leaves = numbers_from(json["leaves"]),
          .partitions = numbers_from(json["partitions"])};
}

Json StreamState::to_json() const {
  Json json = Json::object({{"lsn", format_lsn(lsn)},
                            {"table", table},
                            {"publication_entry", publication_entry},
                            {"columns", columns},
                            {"last_attribute", last_attribute},
                            {"leaves", json_of(leaves)},
                            {"partitions", json_of(partitions)}});
  if (stale) json.set("stale", true);
  return json;
}

}  // namespace culvert::postgres_source::cdc
