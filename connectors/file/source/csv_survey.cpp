#include "connectors/file/source/csv_survey.hpp"

#include <algorithm>

#include "connectors/file/source/csv_scan.hpp"
#include "connectors/file/source/twin_finder.hpp"
#include "protocol/text.hpp"

namespace culvert::file {

CsvSurvey::Column& CsvSurvey::column(const std::string& name, std::optional<ValueType> declared) {
  const auto [entry, added] = indexes_.emplace(name, columns_.size());
  if (added) columns_.push_back({name, false, {settings_, declared}});
  return columns_[entry->second];
}

std::int64_t CsvSurvey::add(TextReader& text, std::uint64_t size) {
  const CsvLayout layout = enter_table(text, settings_);
  semicolons_ |= layout.dialect.delimiter == ';';
  last_names_.clear();
  std::set<std::string> folded_names;
  std::vector<ColumnEvidence> found;
  for (const auto& [name, named] : layout.columns) {
    std::optional<ValueType> declared = settings_.type_of(name, layout.columns);
    if (known_ != nullptr)
      declared = known_->contains(name) ? known_->at(name).type : ValueType::text;
    Column& shared = column(name, declared);
    shared.named |= named || layout.header.empty();
    if (named) last_names_.push_back(name);
    if (const auto [folded, is_new] = folded_names.insert(fold_case(name)); !is_new)
      together_.insert(*folded);
    // A settled column stays so; any other starts afresh, since merging adds up counts.
    found.push_back(shared.evidence.settled() ? shared.evidence
                                              : ColumnEvidence(settings_, declared));
    if (text.is_sheet()) found.back().fix_decimal(settings_.decimal.value_or('.'));
  }
  const std::int64_t rows = scan_columns(text, size, layout, settings_, found);

  std::multimap<std::uint64_t, Column*> first_strays;
  for (std::size_t i = 0; i < found.size(); ++i) {
    Column& shared = columns_[indexes_.at(layout.columns[i].name)];
    if (shared.evidence.settled()) continue;
    shared.evidence.merge(found[i]);
    if (shared.first_stray.empty() && found[i].strays().count > 0 && !shared.evidence.settled()) {
      first_strays.emplace(found[i].strays().first_offset, &shared);
    }
  }
  for (const auto& [offset, shared] : first_strays) shared->first_stray = text.place(offset);
  return rows;
}

Aliases CsvSurvey::aliases(const StoredFields& stored, Warnings& warnings) const {
  std::vector<std::string> names;
  for (const Column& column : columns_) names.push_back(column.name);
  return find_aliases(names, together_, stored, warnings);
}

std::vector<CsvSurvey::Column> CsvSurvey::merged(const Aliases& aliases) const {
  std::vector<Column> result;
  std::map<std::string_view, std::size_t> indexes;
  for (const Column& column : columns_) {
    const auto [entry, added] = indexes.emplace(column_of(column.name, aliases), result.size());
    if (added) {
      result.push_back(column);
      result.back().name = entry->first;
      continue;
    }
    Column& whole = result[entry->second];
    whole.evidence.merge(column.evidence);
    if (whole.first_stray.empty()) whole.first_stray = column.first_stray;
    if (whole.first_twin.empty()) whole.first_twin = column.first_twin;
  }
  return result;
}

bool CsvSurvey::any_shows(char mark) const {
  return std::ranges::any_of(columns_,
                             [&](const Column& one) { return one.evidence.shows_decimal(mark); });
}

ColumnEvidence::Context CsvSurvey::context() const {
  return {.decimal_commas = any_shows(',') || (semicolons_ && !any_shows('.'))};
}

void CsvSurvey::find_twins(const StreamFiles& files, const Aliases& aliases) {
  std::map<std::string, char> suspects;
  const ColumnEvidence::Context shared = context();
  for (const Column& column : merged(aliases)) {
    const ColumnFormat format = column.evidence.verdict(shared).format;
    if (format.type == ValueType::number && !column.evidence.declared() &&
        column.first_twin.empty() && column.evidence.may_have_twins(format)) {
      suspects[column.name] = format.decimal();
    }
  }
  std::map<std::string, TwinFinder, std::less<>> finders;
  for (const auto& [name, mark] : suspects) {
    finders.try_emplace(name, mark, TwinFinder::max_numbers / suspects.size());
  }
  const auto search = [&](TextReader& text, const SourceFile& /*file*/, const FilePart& /*part*/) {
    const CsvLayout layout = enter_table(text, settings_);
    std::map<std::size_t, decltype(finders)::iterator> open;
    for (std::size_t i = 0; i < layout.columns.size(); ++i) {
      const auto finder = finders.find(column_of(layout.columns[i].name, aliases));
      if (finder != finders.end()) open[i] = finder;
    }
    for (CsvTable table(text, layout, settings_, quiet_handler(settings_));
         !open.empty() && table.next();) {
      std::erase_if(open, [&](const auto& entry) {
        const auto& [i, finder] = entry;
        if (i >= table.cells().size() || settings_.is_null(table.cells()[i]) ||
            !finder->second.is_twin(table.cells()[i].text)) {
          return false;
        }
        columns_[indexes_.at(layout.columns[i].name)].first_twin = text.place(table.offset());
        finders.erase(finder);
        return true;
      });
    }
  };
  for (const SourceFile& file : files.files) {
    if (!finders.empty()) files.read(file, search);
  }
}

std::vector<CsvSurvey::Result> CsvSurvey::columns(const Aliases& aliases,
                                                  const StoredFields& stored,
                                                  Warnings& warnings) const {
  const ColumnEvidence::Context shared = context();
  const bool decimal_points = !semicolons_ && !settings_.decimal && any_shows('.');
  std::vector<Result> results;
  for (const Column& column : merged(aliases)) {
    if (!column.named && !column.evidence.has_values()) continue;
    results.push_back(judge(column, shared, decimal_points, stored.type_of(column.name), warnings));
    if (!column.named && known_ == nullptr) {
      warnings.add(WarningCode::file_layout,
                   "a column has no name in the header, and is called '{}'. If the header is "
                   "another row, set `skip_rows`",
                   column.name);
    }
  }
  return results;
}

CsvSurvey::Result CsvSurvey::judge(const Column& column, ColumnEvidence::Context context,
                                   bool decimal_points, std::optional<ValueType> stored,
                                   Warnings& warnings) const {
  const ColumnEvidence& evidence = column.evidence;
  const bool declared = evidence.declared().has_value();
  if (known_ != nullptr && known_->contains(column.name))
    context.earlier = known_->at(column.name).format;
  context.stored_as_text = stored == ValueType::text;
  auto [format, doubt, blames_strays] = evidence.verdict(context);
  if (!doubt.empty() && declared) {
    throw Error(ErrorKind::configuration, "column '{}' cannot be read as {}: {}", column.name,
                to_string(format.type), doubt);
  }
  std::string place = blames_strays ? column.first_stray : "";
  if (format.type == ValueType::number && !declared) {
    if (format.alternative && decimal_points) {
      doubt =
          "its values have commas, but other columns have decimal points. If they are lists, set "
          "its type in `types` to text; if numbers, to number, or set `decimal`";
    } else if (!column.first_twin.empty()) {
      place = column.first_twin;
      doubt =
          "this value and an earlier one would be the same number, as 1.10 and 1.1 are. Set its "
          "type in `types`: text if they are codes, or number";
    }
    // A stored column keeps its type, or reading a file again would change its rows.
    if (!doubt.empty() && stored != ValueType::number && stored != ValueType::integer) format = {};
  }
  if (!doubt.empty()) {
    warnings.add(
        WarningCode::file_types, "{}column '{}' stays {}: {}{}", place.empty() ? "" : place + ": ",
        column.name, format.type == ValueType::text ? "text" : "a number, as it is stored", doubt,
        context.stored_as_text ? ". It is stored as text, so another type also takes a `reset`"
                               : "");
  }
  const bool reads_alike_as_text = format.type == ValueType::text ||
                                   (format.type == ValueType::integer && !evidence.is_respelled());
  return {.name = column.name,
          .format = format,
          .unobserved = !evidence.has_values() && !declared,
          .firm = declared || (context.stored_as_text && !reads_alike_as_text),
          .padded = !declared && format.type == ValueType::number && evidence.has_padding(format)};
}

Json CsvSurvey::to_json() const {
  Json json = Json::object(
      {{"semicolons", semicolons_}, {"together", std::vector(together_.begin(), together_.end())}});
  for (const Column& column : columns_) {
    json.at("columns").push_back(column.evidence.to_json()
                                     .set("name", column.name)
                                     .set("named", column.named)
                                     .set("stray", column.first_stray)
                                     .set("twin", column.first_twin));
  }
  return json;
}

void CsvSurvey::restore(const Json& saved) {
  semicolons_ = saved["semicolons"].boolean();
  for (const std::string& name : saved["together"].texts()) together_.insert(name);
  for (const Json& json : saved["columns"].items()) {
    indexes_[json["name"].text()] = columns_.size();
    columns_.push_back({json["name"].text(), json["named"].boolean(),
                        ColumnEvidence(settings_, json), json["stray"].text(),
                        json["twin"].text()});
  }
}

}  // namespace culvert::file
