#include "connectors/postgres/source/cdc/stream_state.hpp"

#include <algorithm>

#include "connectors/shared/extract/column_history.hpp"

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

const std::string publication_fact = "publication";
const std::string route_fact = "route";

std::map<std::string, std::string> facts_of(const CapturedTable& table,
                                            const Publication& publication) {
  std::map<std::string, std::string> facts{{publication_fact, publication.version()},
                                           {route_fact, publication.route_to(table)}};
  const std::vector<std::string> guards = table.key_guards();
  for (const std::string& guard : guards) facts["key " + guard];
  if (guards.empty() && !table.relation.table.key.empty()) facts["unguarded key"];
  return facts;
}

Lapse lapse_of_fact(const std::string& name) {
  if (name == publication_fact) return {"the publication was altered", true};
  if (name == route_fact) return {"it may have been outside the publication for a while", true};
  return {"its key was replaced, and may not have been unique meanwhile"};
}

}  // namespace

StreamState StreamState::of(const CapturedTable& table, const Publication& publication, Lsn lsn,
                            const StreamState* earlier) {
  const Relation& relation = table.relation;
  StreamState state{.lsn = lsn,
                    .table = relation.oid,
                    .publication_entry = publication.entry_of(table),
                    .facts = facts_of(table, publication),
                    .columns = extract::remember_columns(
                        relation.table, earlier != nullptr ? earlier->columns : Json()),
                    .last_attribute = relation.last_attribute,
                    .horizon = table.oldest_running_transaction};
  if (earlier == nullptr || earlier->dropped_columns || table.dropped_columns() == 0) {
    state.dropped_columns = table.dropped_columns();
  }
  for (const Leaf& leaf : table.leaves) state.leaves[leaf.oid] = leaf.file;
  for (const Partition& partition : table.partitions) {
    state.partitions[partition.oid] = partition.link;
  }
  return state;
}

std::vector<Lapse> StreamState::lapses(const CapturedTable& now, const Publication& publication,
                                       bool rewritten) const {
  std::vector<Lapse> found;
  const std::map<std::string, std::string> present = facts_of(now, publication);
  for (const auto& [name, value] : facts) {
    if (!present.contains(name) || present.at(name) != value) found.push_back(lapse_of_fact(name));
  }
  for (const extract::SourceColumn& column : now.relation.table.columns) {
    const std::string change = column_change(column, now, rewritten);
    if (!change.empty()) found.push_back({fmt::format("the column '{}' {}", column.name, change)});
  }
  for (const Partition& partition : now.partitions) {
    const auto known = partitions.find(partition.oid);
    if (known == partitions.end() ? partition.may_predate_parent
                                  : known->second != partition.link) {
      found.push_back({fmt::format("the partition {} was attached", partition.sql_name)});
    }
  }
  return found;
}

std::string StreamState::column_change(const extract::SourceColumn& column,
                                       const CapturedTable& now, bool rewritten) const {
  if (const Json& before = columns[column.name]; !before.is_null()) {
    const bool retyped = before["number"].integer() == column.mark.number &&
                         before["type"].integer() != column.mark.type;
    return retyped ? "changed its type" : extract::silent_change(column, before, rewritten);
  }
  if (column.mark.number <= last_attribute) return "was renamed or newly selected";
  const bool filled = std::ranges::any_of(now.leaves, [&](const Leaf& leaf) {
    // Any rewrite takes away the sign that a column was filled.
    return std::ranges::count(leaf.filled_columns, column.name) > 0 || has_new_file(leaf);
  });
  if (now.relation.attributes.at(column.name).has_default || !column.nullable || filled) {
    return "was added with a default";
  }
  // The log names columns, and a dropped one may have had this name.
  return dropped_columns.value_or(0) != now.dropped_columns() ? "was added, and another dropped"
                                                              : "";
}

/// A table's first file has its oid for a name.
bool StreamState::has_new_file(const Leaf& leaf) const {
  return leaf.file != (leaves.contains(leaf.oid) ? leaves.at(leaf.oid) : leaf.oid);
}

bool StreamState::understands(const std::vector<std::string>& logged,
                              const CapturedTable& now) const {
  const Relation& relation = now.relation;
  std::map<std::int64_t, std::string> in_order;
  std::vector<std::string> names = logged;
  for (const auto& [name, attribute] : relation.attributes) {
    // Whether these are in the log depends on the server.
    if (attribute.generated != '\0' && relation.table.column(name) == nullptr) {
      std::erase(names, name);
    } else {
      in_order[attribute.number] = name;
    }
  }
  // Columns are added at the end, so the first few are the table as it once was.
  const bool is_earlier_table =
      names.size() <= in_order.size() &&
      std::equal(names.begin(), names.end(), in_order.begin(),
                 [](const std::string& name, const auto& entry) { return name == entry.second; });
  return std::ranges::all_of(relation.table.columns, [&](const extract::SourceColumn& column) {
    const Json& before = columns[column.name];
    if (before.is_null()) return is_earlier_table;
    // A column that no ALTER has touched has had its name all along.
    return std::ranges::count(names, column.name) > 0 &&
           (is_earlier_table || before["version"].integer() == column.mark.version);
  });
}

void StreamState::excuse_publication(const Publication& before, const Publication& after) {
  const auto fact = facts.find(publication_fact);
  if (fact != facts.end() && fact->second == before.version()) fact->second = after.version();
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
  StreamState state{.lsn = *lsn,
                    .table = to_oid(json["table"].text()),
                    .publication_entry = to_oid(json["publication_entry"].text()),
                    .columns = json["columns"],
                    .last_attribute = json["last_attribute"].integer().value_or(0),
                    .dropped_columns = json["dropped_columns"].integer(),
                    .leaves = numbers_from(json["leaves"]),
                    .partitions = numbers_from(json["partitions"]),
                    .horizon = json["horizon"].integer().value_or(0)};
  for (const auto& [name, value] : json["facts"].members()) state.facts[name] = value.text();
  return state;
}

Json StreamState::to_json() const {
  Json json = Json::object({{"lsn", format_lsn(lsn)},
                            {"table", table},
                            {"publication_entry", publication_entry},
                            {"columns", columns},
                            {"last_attribute", last_attribute},
                            {"dropped_columns", dropped_columns},
                            {"horizon", horizon},
                            {"leaves", json_of(leaves)},
                            {"partitions", json_of(partitions)}});
  for (const auto& [name, value] : facts) json.at("facts").set(name, value);
  return json;
}

}  // namespace culvert::postgres_source::cdc
