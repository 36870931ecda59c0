#include "connectors/mysql/source/cdc/layout.hpp"

#include <algorithm>
#include <utility>

namespace culvert::mysql_source::cdc {
namespace {

using binlog::ColumnChange;

auto find_column(std::vector<TableColumn>& columns, const std::string& name) {
  return std::ranges::find(columns, fold_case(name),
                           [](const TableColumn& each) { return fold_case(each.name); });
}

/// Without a strict sql_mode, NOT NULL turns NULL into a default, and AUTO_INCREMENT 0 into a
/// number.
bool keeps_values(const TableColumn& before, const TableColumn& after) {
  // The catalog shows different labels as the same question mark.
  const auto is_in_doubt = [](const std::string& label) { return label.find('?') != label.npos; };
  if (std::ranges::any_of(before.type.labels, is_in_doubt)) return false;
  return before.type.widens_to(after.type) && (after.nullable || !before.nullable) &&
         (before.is_numbered || !after.is_numbered);
}

bool selects_generated(const Relation& now) {
  return std::ranges::any_of(now.columns, [&](const TableColumn& column) {
    return column.is_generated && now.table.column(column.name) != nullptr;
  });
}

bool is_alike(const TableColumn& left, const TableColumn& right) {
  return left.name == right.name && left.type.widens_to(right.type);
}

std::set<std::string> names_in(const Json& json) {
  const std::vector<std::string> names = json.texts();
  return {names.begin(), names.end()};
}

}  // namespace

Layout::Layout(const Json& state)
    : sent_(names_in(state["sent"])),
      former_(names_in(state["former"])),
      assumed_(names_in(state["assumed"])) {
  if (!state["layout"].is_array()) {
    throw Error(
        ErrorKind::configuration,
        "the saved state has no \"layout\", so it is not from `replication: cdc`. Run `culvert "
        "reset` to read the stream from the start");
  }
  for (const Json& column : state["layout"].items()) {
    columns_.push_back({column["name"].text(),
                        ColumnType::parse(column["type"].text(), column["charset"].text()),
                        column["nullable"].boolean(), column["numbered"].boolean()});
  }
}

Json Layout::to_json() const {
  const auto list = [](const std::set<std::string>& names) {
    return Json(std::vector<std::string>(names.begin(), names.end()));
  };
  Json json = Json::object({{"layout", Json::array()},
                            {"sent", list(sent_)},
                            {"former", list(former_)},
                            {"assumed", list(assumed_)}});
  for (const TableColumn& column : columns_) {
    json.at("layout").push_back(Json::object({{"name", column.name},
                                              {"type", column.type.declared},
                                              {"charset", column.type.charset},
                                              {"nullable", column.nullable},
                                              {"numbered", column.is_numbered}}));
  }
  return json;
}

std::optional<extract::Lapse> Layout::alter(const ColumnChange& change, const Relation& now) {
  if (columns_.empty()) return {};
  auto place = find_column(columns_, change.name);
  const bool adds = change.kind == ColumnChange::Kind::add;
  if ((place == columns_.end()) != adds) {
    if (!change.is_conditional) lose_columns();
    return {};
  }
  std::optional<TableColumn> before;
  if (!adds) {
    before = std::move(*place);
    place = columns_.erase(place);
  }
  if (change.kind == ColumnChange::Kind::drop) return {};

  if (change.after) {
    place = change.after->empty() ? columns_.begin() : find_column(columns_, *change.after);
    if (!change.after->empty() && place != columns_.end()) ++place;
  }
  // Two columns have swapped their names.
  if (find_column(columns_, change.new_name) != columns_.end()) {
    lose_columns();
    return {};
  }
  // One that has since been dropped needs only a place.
  const TableColumn* const present = now.column(change.new_name);
  const TableColumn& after =
      *columns_.insert(place, present != nullptr ? *present : TableColumn{change.new_name});
  std::string harm;
  if (now.table.column(after.name) != nullptr) {
    harm = harm_of(change, before ? &*before : nullptr, after);
    sent_.insert(after.name);
  }
  if (harm.empty() && before && before->type.declared != after.type.declared &&
      selects_generated(now))
    harm = "changed its type, and a generated column may depend on it";
  if (harm.empty()) return {};
  return extract::Lapse{fmt::format("the column '{}' {}", after.name, harm)};
}

std::string Layout::harm_of(const ColumnChange& change, const TableColumn* before,
                            const TableColumn& after) {
  const bool was_assumed = !assumed_.insert(after.name).second;
  if (before == nullptr) {
    if (sent_.contains(after.name) || former_.contains(after.name)) return "was replaced";
    return change.fills_rows || !after.nullable ? "was added with a default" : "";
  }
  if (before->name != after.name) return "was renamed";
  if (!sent_.contains(after.name)) return "is newly selected";
  // The type that it had in between is unknown.
  if (was_assumed) return "was altered twice";
  return change.fills_rows || !keeps_values(*before, after) ? "changed its type" : "";
}

std::optional<extract::Lapse> Layout::adopt(const Relation& now) {
  std::optional<extract::Lapse> lapse;
  const bool is_known = !columns_.empty();
  if (is_known && !std::ranges::equal(columns_, now.columns, is_alike))
    lapse = {
        "its columns are not those that the log leads to (were they changed with sql_log_bin off?)",
        true};
  const std::set<std::string> sent = std::exchange(sent_, {});
  former_.insert(sent.begin(), sent.end());
  for (const extract::SourceColumn& column : now.table.columns) {
    if (is_known && !lapse && !sent.contains(column.name))
      lapse = {fmt::format("the column '{}' is newly selected", column.name)};
    sent_.insert(column.name);
    former_.erase(column.name);
  }
  assumed_.clear();
  assume_columns(now);
  return lapse;
}

}  // namespace culvert::mysql_source::cdc
