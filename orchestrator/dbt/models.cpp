#include "orchestrator/dbt/models.hpp"

#include <algorithm>

#include "orchestrator/dbt/quoting.hpp"
#include "orchestrator/dbt/templates.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator::dbt {
namespace {

using Lines = std::vector<std::string>;

std::string select_list(const Lines& lines) { return join(lines, ",\n    "); }
std::string array_items(const Lines& lines) { return join(lines, ",\n        "); }

/// A call of one of the functions in macros/.
std::string call(std::string_view function, const Lines& arguments) {
  return fmt::format("{{{{ culvert('{}') }}}}({})", function, join(arguments, ", "));
}

std::string named(std::string_view expression, const Column& column) {
  return fmt::format("{} as {}", expression, sql_name(column.name));
}

class TableModels {
 public:
  TableModels(const LoadedStream& stream, const Table& table, const ModelLinks& links)
      : settings_(stream.settings),
        schema_(parse_schema(settings_.stream.json_schema)),
        table_(table),
        links_(links) {
    // No field may have the name of the column that carries the texts to hash.
    while (std::ranges::count(table.columns, hashable_, &Column::name) > 0) hashable_ += '_';
  }

  std::map<std::string, std::string> all() const {
    std::map<std::string, std::string> models{{links_.model + "_ab1", parse()},
                                              {links_.model + "_ab2", cast()},
                                              {links_.model + "_ab3", hash()},
                                              {links_.model, model(final_template())}};
    if (!is_child() && keeps_history(settings_.load_mode())) {
      models[links_.model + "_scd"] = history();
    }
    return models;
  }

 private:
  bool is_child() const { return links_.parent != nullptr; }

  std::string model(std::string_view name, Terms terms = {}) const {
    Lines columns;
    for (const Column& column : table_.columns) columns.push_back(sql_name(column.name));
    terms.insert({{"model", links_.model},
                  {"raw", links_.raw},
                  {"parent", links_.parent_model},
                  {"columns", select_list(columns)}});
    return render(fmt::format("models/{}.sql", name), terms);
  }

  std::string_view final_template() const {
    const LoadMode mode = settings_.load_mode();
    if (mode == LoadMode::replace) return "replace";
    if (is_child()) return "child";
    if (keeps_history(mode)) return "active";
    return mode == LoadMode::upsert ? "upsert" : "append";
  }

  std::string parse() const {
    Lines columns;
    for (const Column& column : table_.columns) {
      if (column.part == "field") {
        std::string value = is_child() ? "item.value" : "_airbyte_data";
        for (const std::string& step : column.path) value += " -> " + sql_text(step);
        columns.push_back(named(value, column));
      } else if (column.part == "parent_hash") {
        columns.push_back(named("parent." + sql_name(links_.parent->own("hash")->name), column));
      } else if (column.part == "index") {
        columns.push_back(named("item.place - 1", column));
      } else if (column.part == "ab_id" || column.part == "emitted_at") {
        columns.push_back(sql_name(column.name));
      }
    }
    if (!is_child()) return model("parse", {{"columns", select_list(columns)}});
    const std::string nested =
        "parent." + sql_name(links_.parent->field({table_.path.back()})->name);
    return model("parse_child", {{"columns", select_list(columns)},
                                 {"items", table_.own("index") != nullptr
                                               ? call("items", {nested})
                                               : fmt::format("unnest(array[{}])", nested)}});
  }

  /// See macros/cast.sql.
  std::string kind(const Column& column) const {
    if (column.native == "json" || column.native == "jsonb") return "native_json";
    FieldPath path = table_.path;
    path.insert(path.end(), column.path.begin(), column.path.end());
    const Field* field = schema_.find(path);
    return column.type == "json" && field != nullptr && field->container ? "container"
                                                                         : column.type;
  }

  std::string cast_value(const Column& column) const {
    const std::string name = sql_name(column.name);
    std::string_view type = column.sql_type;
    std::string text = call("fit", {name, sql_text(kind(column))});
    if (type == "bytea") return fmt::format("decode({}, 'base64')", text);
    if (type.ends_with("[]"))
      text = call("array", {name, sql_text(type.substr(0, type.size() - 2))});
    return fmt::format("cast({} as {})", text, type);
  }

  std::string cast() const {
    Lines columns;
    Lines notes;
    Lines texts;
    for (const char* part : {"parent_hash", "index"}) {
      if (const Column* own = table_.own(part)) texts.push_back(sql_name(own->name) + "::text");
    }
    for (const Column& column : table_.columns) {
      const std::string name = sql_name(column.name);
      if (column.part == "field") {
        const std::string its_kind = sql_text(kind(column));
        columns.push_back(named(cast_value(column), column));
        texts.push_back(call("hashable", {name, its_kind}));
        if (column.type != "text" && column.type != "json") {
          notes.push_back(call("change", {sql_text(join(column.path, ".")), name, its_kind}));
        }
      } else if (column.part == "parent_hash" || column.part == "index" || column.part == "ab_id" ||
                 column.part == "emitted_at") {
        columns.push_back(name);
      }
    }
    return model("cast", {{"columns", select_list(columns)},
                          {"notes", array_items(notes)},
                          {"texts", array_items(texts)},
                          {"hashable", hashable_}});
  }

  std::string hash() const {
    const auto hash_of = [](const std::string& texts, const Column& column) {
      return named(call("hash", {texts}) + R"( collate "C")", column);
    };
    Lines hashes{hash_of(hashable_, *table_.own("hash"))};
    if (const Column* unique_key = table_.own("unique_key")) {
      Lines key;
      // The fields of a final table come first, so each has the same place among the texts.
      for (std::size_t i = 0; i < table_.columns.size(); ++i) {
        const Column& column = table_.columns[i];
        if (column.part == "field" && std::ranges::count(settings_.primary_key, column.path) > 0) {
          key.push_back(fmt::format("{}[{}]", hashable_, i + 1));
        }
      }
      hashes.push_back(hash_of(fmt::format("array[{}]", join(key, ", ")), *unique_key));
    }
    return model("hash", {{"hashes", select_list(hashes)}});
  }

  const Column* cursor() const {
    return settings_.incremental() ? table_.field(settings_.cursor) : nullptr;
  }

  /// What orders a key's versions, before arrival does.
  std::vector<const Column*> position() const {
    const auto field = [&](const char* name) { return table_.field({name}); };
    const std::vector<std::vector<const Column*>> choices{
        {field("_ab_cdc_cursor")},
        {field("_ab_cdc_lsn")},
        {field("_ab_cdc_log_file"), field("_ab_cdc_log_pos")},
        {cursor()}};
    for (const auto& columns : choices) {
      if (std::ranges::count(columns, nullptr) == 0) return columns;
    }
    return {};
  }

  std::string history() const {
    Lines place;
    std::string order;
    for (const Column* column : position()) {
      const bool collated = column->sql_type == "text" || column->sql_type.starts_with("character");
      place.push_back(sql_name(column->name) + (collated ? R"( collate "C")" : ""));
      order += place.back() + " nulls first, ";
    }
    const Column* deleted_at = table_.field({std::string(cdc_deleted_at)});
    return model(
        settings_.load_mode() == LoadMode::history ? "history" : "snapshots",
        {{"hash", sql_name(table_.own("hash")->name)},
         {"position", place.empty() ? "0" : join(place, ", ")},
         {"positioned", place.empty() ? "false" : "true"},
         {"order", order + "_airbyte_ab_id"},
         {"start", sql_name((cursor() != nullptr ? cursor() : table_.own("emitted_at"))->name)},
         {"and_not_deleted", deleted_at == nullptr
                                 ? ""
                                 : fmt::format(R"( and coalesce({}::text, '') in ('', '""'))",
                                               sql_name(deleted_at->name))}});
  }

  const ConfiguredStream& settings_;
  const Field schema_;
  const Table& table_;
  const ModelLinks& links_;
  std::string hashable_ = "_airbyte_hashable";
};

}  // namespace

std::map<std::string, std::string> table_models(const LoadedStream& stream, const Table& table,
                                                const ModelLinks& links) {
  return TableModels(stream, table, links).all();
}

}  // namespace culvert::orchestrator::dbt
