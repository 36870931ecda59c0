#include "connectors/shared/load/compare/differences.hpp"

#include <algorithm>

#include "connectors/shared/load/work_table.hpp"
#include "protocol/decimal.hpp"

namespace culvert {
namespace {

constexpr int max_samples = 10;
constexpr int max_label_characters = 200;
/// Of a row that has no key.
constexpr std::size_t max_shown_values = 4;

// Read rows have the side 1, and stored ones -1.
constexpr const char* is_uneven = "sum(side) < 0 OR sum(side) > sum(spare)";

std::vector<std::string> numbered(std::string_view stem, std::size_t count) {
  std::vector<std::string> names;
  while (names.size() < count) names.push_back(fmt::format("{}{}", stem, names.size()));
  return names;
}

/// Each item in `pattern`, and then its number.
std::string each(std::string_view pattern, const std::vector<std::string>& items) {
  std::string text;
  for (std::size_t i = 0; i < items.size(); ++i)
    text += fmt::format(fmt::runtime(pattern), items[i], i);
  return text;
}

std::string union_of(std::vector<std::string> selects) {
  std::erase(selects, "");
  return join(selects, " UNION ALL ");
}

}  // namespace

Differences::Differences(Warehouse& warehouse, const TablePairs& pairs)
    : warehouse_(warehouse), dialect_(warehouse.dialect()), pairs_(pairs), shown_(pairs.key) {
  while (pairs.key.empty() && shown_.size() < std::min(pairs.columns.size(), max_shown_values))
    shown_.push_back(shown_.size());
  labels_ = numbered("label", shown_.size());
  findings_ = make_work_table(
      warehouse, "_airbyte_findings",
      each(", {} bigint DEFAULT 0", {"unstored", "unread", "in_part", "changed", "arriving"}) +
          each(", {} " + dialect_.column_type({}), labels_));

  find_in_root(pairs.root.stored, false);
  if (!pairs.versions.from.empty()) find_in_root(pairs.versions, true);
  if (!pairs.children.empty()) find_in_children();
  if (!pairs.changes.from.empty()) note_changes();
  judge();
}

std::string Differences::select(const ComparedRows& rows, int sign,
                                const std::vector<std::string>& columns) {
  if (rows.from.empty()) return "";
  return fmt::format("SELECT {}{} * {} AS side, {} AS spare FROM {}", each("{} AS v{}, ", columns),
                     sign, rows.counts, rows.is_spare, rows.from);
}

/// `values` has one for each of the root's columns.
std::vector<std::string> Differences::labels_of(const std::vector<std::string>& values) const {
  std::vector<std::string> labels;
  for (const std::size_t index : shown_) {
    labels.push_back(fmt::format("substr({}, 1, {})",
                                 dialect_.spelt(values[index], pairs_.columns[index]),
                                 max_label_characters));
  }
  return labels;
}

/// A history's or a child's rows are parts of a record, which is `different` if they are.
void Differences::find_in_root(const ComparedRows& stored, bool is_part) {
  const bool by_digest = dialect_.sql_traits().groups_by_digest;
  // Digests are slow, so where it can, the database takes them only of the uneven groups.
  const auto grouped = [&](const ComparedRows& rows) {
    if (!by_digest) return rows.values;
    std::vector<std::string> columns;
    for (const std::size_t index : shown_) columns.push_back(rows.values[index]);
    columns.push_back(dialect_.digest(rows.values));
    return columns;
  };
  const std::string both = union_of({select(pairs_.root.read, 1, grouped(pairs_.root.read)),
                                     select(stored, -1, grouped(stored))});
  if (both.empty()) return;

  const std::vector<std::string> names = numbered("v", grouped(stored).size());
  ComparedRows group{.values = names};
  if (by_digest) {
    group.values.assign(pairs_.columns.size(), "");
    for (std::size_t i = 0; i < shown_.size(); ++i) group.values[shown_[i]] = names[i];
  }
  warehouse_.execute(
      fmt::format(R"(
      INSERT INTO {0} (unique_key, unstored, unread, in_part{1})
      SELECT {2}, {3}{4}
      FROM (SELECT {5}, sum(side) AS net, sum(spare) AS spares FROM ({6}) AS both_sides
            GROUP BY {5} HAVING {7}) AS uneven)",
                  findings_, each(", {}", labels_),
                  by_digest && pairs_.key.empty() ? names.back() : pairs_.identity(dialect_, group),
                  is_part ? "0, 0, 1"
                          : "CASE WHEN net > 0 THEN net - spares ELSE 0 END, CASE WHEN net < 0 "
                            "THEN -net ELSE 0 END, 0",
                  each(", {}", labels_of(group.values)), join(names, ", "), both, is_uneven),
      {});
}

/// A child row takes its identity and its side from its record. One without a record is extra.
void Differences::find_in_children() {
  const std::string records = make_work_table(
      warehouse_, "_airbyte_records",
      each(", {} " + dialect_.column_type({}), labels_) + ", side integer, spare integer");
  for (const auto& [rows, sign] :
       {std::pair(&pairs_.root.read, 1), std::pair(&pairs_.root.stored, -1)}) {
    if (rows->from.empty()) continue;
    std::vector<std::string> columns = labels_of(rows->values);
    columns.insert(columns.begin(), {pairs_.identity(dialect_, *rows), "_airbyte_ab_id"});
    warehouse_.execute("INSERT INTO " + records + " " + select(*rows, sign, columns), {});
  }
  warehouse_.analyze(records, "unique_key, ab_id");

  const auto grouped = [&](const ComparedRows& rows) {
    std::vector<std::string> columns = rows.values;
    if (dialect_.sql_traits().groups_by_digest && !columns.empty())
      columns = {dialect_.digest(columns)};
    columns.insert(columns.begin(), "_airbyte_ab_id");
    return columns;
  };
  for (const auto& [read, stored] : pairs_.children) {
    const std::string both =
        union_of({select(read, 1, grouped(read)), select(stored, -1, grouped(stored))});
    if (both.empty()) continue;
    std::vector<std::string> values = numbered("v", grouped(read).size());
    values.erase(values.begin());
    warehouse_.execute(fmt::format(R"(
        INSERT INTO {0} (unique_key, unread, in_part{1})
        SELECT unique_key, CASE WHEN unique_key IS NULL THEN -sum(side) ELSE 0 END, 1{2}
        FROM (SELECT unique_key, coalesce(r.side, -1) AS side, coalesce(r.spare, 0) AS spare{1}{3}
              FROM ({4}) AS c LEFT JOIN {5} AS r ON r.ab_id = c.v0) AS placed
        GROUP BY unique_key{3} HAVING {6})",
                                   findings_, each(", {}", labels_), each(", min({})", labels_),
                                   each(", {}", values), both, records, is_uneven),
                       {});
  }
}

void Differences::note_changes() {
  const ComparedRows& changes = pairs_.changes;
  warehouse_.execute(
      fmt::format("INSERT INTO {} (unique_key, changed, arriving) SELECT {}, 1, {} FROM {}",
                  findings_, pairs_.identity(dialect_, changes), changes.counts, changes.from),
      {});
}

/// An unstored and an unread row of one key make a different one. A delete is pending only where
/// there is something to delete.
void Differences::judge() {
  verdicts_ = make_work_table(warehouse_, "_airbyte_verdicts",
                              each(", {} bigint", {"missing", "extra", "different", "pending"}) +
                                  each(", {} " + dialect_.column_type({}), labels_));
  warehouse_.execute(
      fmt::format(R"(
      INSERT INTO {0} (unique_key, missing, extra, different, pending{1})
      SELECT unique_key, settled * (absent - paired), settled * (surplus - paired),
             settled * CASE WHEN absent + surplus = 0 THEN parts ELSE paired END,
             CASE WHEN arrivals > 0 THEN {4} WHEN absent + surplus + parts > 0 THEN 1 - settled ELSE 0 END{1}
      FROM (SELECT unique_key, sum(unstored) AS absent, sum(unread) AS surplus, max(in_part) AS parts,
                   CASE WHEN sum(unstored) < sum(unread) THEN sum(unstored) ELSE sum(unread) END AS paired,
                   1 - max(changed) AS settled, sum(arriving) AS arrivals{2}
            FROM {3} GROUP BY unique_key) AS totals)",
                  verdicts_, each(", {}", labels_), each(", min({0}) AS {0}", labels_), findings_,
                  pairs_.key.empty() ? "arrivals" : "1"),
      {});
  warehouse_.analyze(verdicts_, "unique_key, missing, extra, different");
}

std::string Differences::select_identities(std::string_view condition) const {
  return fmt::format("SELECT unique_key FROM {} WHERE {}", verdicts_, condition);
}

Comparison Differences::summary(const StreamId& stream) const {
  const SqlRow sums = warehouse_.query(
      fmt::format("SELECT {}, {}, {}, {} FROM {}", dialect_.as_text("sum(missing)"),
                  dialect_.as_text("sum(extra)"), dialect_.as_text("sum(different)"),
                  dialect_.as_text("sum(pending)"), verdicts_),
      {})[0];
  const auto count = [&](std::size_t i) { return parse_integer(sums[i].value_or("")).value_or(0); };
  Comparison comparison{stream, count(0), count(1), count(2), count(3)};
  for (const char* kind : {"missing", "extra", "different"})
    comparison.samples.set(kind, samples(kind));
  return comparison;
}

Json Differences::samples(std::string_view kind) const {
  Json samples = Json::array();
  const std::string sql = fmt::format(
      "SELECT {0} FROM {1} WHERE {2} > 0 AND unique_key IS NOT NULL ORDER BY length(label0), {0} "
      "LIMIT {3}",
      join(labels_, ", "), verdicts_, kind, max_samples);
  for (const SqlRow& row : warehouse_.query(sql, {})) {
    Json sample = Json::object();
    for (std::size_t i = 0; i < row.size(); ++i) {
      const Column& column = pairs_.columns[shown_[i]];
      const bool is_number =
          column.type.kind == ValueType::integer && is_json_number(row[i].value_or(""));
      sample.set(column.part == Part::field ? join(column.field, ".") : column.name,
                 is_number ? Json::number(*row[i]) : Json(row[i]));
    }
    samples.push_back(std::move(sample));
  }
  return samples;
}

}  // namespace culvert
