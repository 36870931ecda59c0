#include "connectors/shared/extract/ties.hpp"

#include <algorithm>
#include <limits>

#include "protocol/json_scanner.hpp"
#include "support/digest.hpp"

namespace culvert::extract {
namespace {

constexpr std::int64_t before_all = std::numeric_limits<std::int64_t>::min();
constexpr std::int64_t after_all = std::numeric_limits<std::int64_t>::max();

Difference already_sent(const FingerprintSet& rows) {
  Difference difference;
  for (const Fingerprint row : rows.list()) --difference[row];
  return difference;
}

}  // namespace

Ties Ties::none(const Table& table, std::optional<Horizon> horizon) {
  Ties ties{.columns = Json::object(), .horizon = std::move(horizon)};
  for (const SourceColumn& column : table.columns) {
    ties.columns.members().emplace_back(
        column.name, fmt::format("{} {}", to_string(column.type), column.sql_type));
  }
  return ties;
}

std::string Ties::sql_type_of(const std::string& column) const {
  const std::string& types = columns[column].text();
  return types.substr(types.find(' ') + 1);
}

void Ties::add(std::string_view record, std::int64_t arrival) {
  const Fingerprint row = stable_hash(record);
  rows.add(row);
  if (horizon && arrival >= horizon->arrival) recent.add(row);
}

void Ties::clear() {
  rows.clear();
  recent.clear();
}

Json Ties::to_json() const {
  Json json = Json::object({{"columns", columns}, {"rows", rows.to_json()}});
  if (!horizon) return json;
  json.set("horizon", horizon->arrival);
  // The horizon is certain only together with a full list of the rows that it does not cover.
  if (rows.sketch() != nullptr && recent.sketch() == nullptr && !horizon->storage.empty()) {
    json.set("storage", horizon->storage).set("recent", recent.to_json());
  }
  return json;
}

Ties Ties::from_json(const Json& json) {
  Ties ties{.columns = json["columns"],
            .rows = FingerprintSet::from_json(json["rows"]),
            .recent = FingerprintSet::from_json(json["recent"])};
  if (const auto arrival = json["horizon"].integer()) {
    ties.horizon = Horizon{*arrival, json["storage"].text()};
  }
  return ties;
}

void PendingTies::add(std::string_view record, std::int64_t arrival) {
  constexpr std::size_t max_bytes = std::size_t{1} << 20;
  if (records_.size() + record.size() > max_bytes) {
    settle();
    return ties_.add(record, arrival);
  }
  records_ += record;
  rows_.push_back({record.size(), arrival});
}

void PendingTies::clear() {
  ties_.clear();
  records_.clear();
  rows_.clear();
}

void PendingTies::settle() {
  std::string_view rest = records_;
  for (const Row& row : rows_) {
    ties_.add(rest.substr(0, row.size), row.arrival);
    rest.remove_prefix(row.size);
  }
  records_.clear();
  rows_.clear();
}

TieFilter::TieFilter(const Ties& saved, const Ties& current,
                     const std::function<void(const Visitor&)>& survey)
    : boundary_(before_all) {
  for (const auto& [name, type] : current.columns.members()) {
    if (!saved.columns.contains(name)) added_columns_.push_back(name);
  }
  const bool comparable = std::ranges::all_of(saved.columns.members(), [&](const auto& column) {
    return current.columns[column.first] == column.second;
  });
  if (!comparable) {
    compare_across_change(saved, current, survey);
  } else if (saved.rows.sketch() == nullptr) {
    exceptions_ = already_sent(saved.rows);
  } else {
    compare_sketches(saved, current, survey);
  }
}

/// Many changes of type leave the text of values alone. The fingerprints then still apply, unless
/// rows seem to have both gone and come.
void TieFilter::compare_across_change(const Ties& saved, const Ties& current,
                                      const std::function<void(const Visitor&)>& survey) {
  Difference unmatched = already_sent(saved.rows);
  Sketch all;
  bool came = false;
  survey([&](std::string_view record, std::int64_t /*arrival*/) {
    const Fingerprint row = fingerprint(record);
    all.add(row);
    if (const auto sent = unmatched.find(row); sent != unmatched.end() && sent->second < 0) {
      ++sent->second;
    } else {
      came = true;
    }
  });
  const auto went = [](const auto& entry) { return entry.second < 0; };
  if (saved.rows.sketch() == nullptr || !came) {
    if (!came || std::ranges::none_of(unmatched, went)) {
      exceptions_ = already_sent(saved.rows);
      return;
    }
  } else if (auto changes = all.minus(*saved.rows.sketch());
             changes &&
             (std::ranges::all_of(*changes, went) || std::ranges::none_of(*changes, went))) {
    boundary_ = after_all;
    exceptions_ = std::move(*changes);
    return;
  }
  // Where arrival is the writing transaction, a change of type has renewed it for every row.
  const bool retyped = std::ranges::any_of(saved.columns.members(), [&](const auto& column) {
    return current.columns.contains(column.first) && current.columns[column.first] != column.second;
  });
  const bool renewed = retyped && current.horizon && !current.horizon->storage.empty();
  accuracy_ = renewed ? Accuracy::unknown : Accuracy::columns_changed;
  if (saved.horizon && current.horizon) boundary_ = saved.horizon->arrival;
}

void TieFilter::compare_sketches(const Ties& saved, const Ties& current,
                                 const std::function<void(const Visitor&)>& survey) {
  const std::int64_t horizon = saved.horizon ? saved.horizon->arrival : after_all;
  Sketch all;
  Sketch early;
  survey([&](std::string_view record, std::int64_t arrival) {
    const Fingerprint row = fingerprint(record);
    all.add(row);
    if (arrival < horizon) early.add(row);
  });

  if (auto few_changes = all.minus(*saved.rows.sketch())) {
    boundary_ = after_all;
    exceptions_ = std::move(*few_changes);
  } else if (auto few_early_changes = early.minus(*saved.rows.sketch())) {
    boundary_ = horizon;
    exceptions_ = std::move(*few_early_changes);
  } else if (saved.horizon && current.horizon && !saved.horizon->storage.empty() &&
             saved.horizon->storage == current.horizon->storage) {
    boundary_ = horizon;
    exceptions_ = already_sent(saved.recent);
  } else {
    accuracy_ = Accuracy::unknown;
  }
}

bool TieFilter::is_new(std::string_view record, std::int64_t arrival) {
  const bool late = arrival >= boundary_;
  if (exceptions_.empty()) return late;
  const auto found = exceptions_.find(fingerprint(record));
  if (found == exceptions_.end() || (late ? found->second >= 0 : found->second <= 0)) return late;
  found->second += late ? 1 : -1;
  return !late;
}

/// Of the record as the earlier read would have written it, so that a new column makes no row new.
Fingerprint TieFilter::fingerprint(std::string_view record) {
  if (added_columns_.empty()) return stable_hash(record);
  scratch_.clear();
  std::string name;
  JsonScanner scanner(record);
  for (bool more = scanner.enter_object(); more; more = scanner.next_member()) {
    const JsonSlice key = scanner.key();
    const JsonSlice value = scanner.value();
    if (std::ranges::count(added_columns_, key.value(name)) > 0) continue;
    scratch_.append(1, ',').append(key.text).append(1, ':').append(value.text);
  }
  close_object(scratch_, 0);
  return stable_hash(scratch_);
}

}  // namespace culvert::extract
