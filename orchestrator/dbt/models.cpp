#include "orchestrator/dbt/models.hpp"

#include <algorithm>

#include "orchestrator/dbt/quoting.hpp"
#include "orchestrator/dbt/templates.hpp"
#include "protocol/load_settings.hpp"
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
  TableModels(const LoadedStream& stream, const TableLayout& table, const ModelLinks& links)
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
      if (column.part == Part::field) {
        std::string value = is_child() ? "item.value" : "_airbyte_data";
        for (const std::string& step : column.field) value += " -> " + sql_text(step);
        columns.push_back(named(value, column));
      } else if (column.part == Part::parent_hash) {
        columns.push_back(
            named("parent." + sql_name(links_.parent->column(Part::hash)->name), column));
      } else if (column.part == Part::index) {
        columns.push_back(named("item.place - 1", column));
      } else if (column.part == Part::ab_id || column.part == Part::emitted_at) {
        columns.push_back(sql_name(column.name));
      }
    }
    if (!is_child()) return model("parse", {{"columns", select_list(columns)}});
    const std::string nested =
        "parent." + sql_name(links_.parent->column_for({table_.path.back()})->name);
    return model("parse_child", {{"columns", select_list(columns)},
                                 {"items", table_.column(Part::index) != nullptr
                                               ? call("items", {nested})
                                               : fmt::format("unnest(array[{}])", nested)}});
  }

  /// See macros/cast.sql.
  std::string kind(const Column& column) const {
    if (column.native == "json" || column.native == "jsonb" ||
        column.type.form == LogicalType::Form::document)
      return "native_json";
    FieldPath path = table_.path;
    path.insert(path.end(), column.field.begin(), column.field.end());
    const Field* field = schema_.find(path);
    return column.type.kind == ValueType::json && field != nullptr && field->container
               ? "container"
               : std::string(to_string(column.type.kind));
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
    for (const Part part : {Part::parent_hash, Part::index}) {
      if (const Column* own = table_.column(part)) texts.push_back(sql_name(own->name) + "::text");
    }
    for (const Column& column : table_.columns) {
      const std::string name = sql_name(column.name);
      if (column.part == Part::field) {
        const std::string its_kind = sql_text(kind(column));
        columns.push_back(named(cast_value(column), column));
        texts.push_back(call("hashable", {name, its_kind}));
        if (column.type.kind != ValueType::text && column.type.kind != ValueType::json) {
          notes.push_back(call("change", {sql_text(join(column.field, ".")), name, its_kind}));
        }
      } else if (column.part == Part::parent_hash || column.part == Part::index ||
                 column.part == Part::ab_id || column.part == Part::emitted_at) {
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
    Lines hashes{hash_of(hashable_, *table_.column(Part::hash))};
    if (const Column* unique_key = table_.column(Part::unique_key)) {
      Lines key;
      // The fields of a final table come first, so each has the same place among the texts.
      for (std::size_t i = 0; i < table_.columns.size(); ++i) {
        const Column& column = table_.columns[i];
        if (column.part == Part::field &&
            std::ranges::count(settings_.primary_key, column.field) > 0) {
          key.push_back(fmt::format("{}[{}]", hashable_, i + 1));
        }
      }
      hashes.push_back(hash_of(fmt::format("array[{}]", join(key, ", ")), *unique_key));
    }
    return model("hash", {{"hashes", select_list(hashes)}});
  }

  const Column* cursor() const {
    return settings_.incremental() ? table_.column_for(settings_.cursor) : nullptr;
  }

  /// What orders a key's versions, before arrival does.
  std::vector<const Column*> position() const {
    std::vector<const Column*> columns;
    for (const FieldPath& field :
         version_order(schema_, cursor() != nullptr ? cursor()->field : FieldPath())) {
      columns.push_back(table_.column_for(field));
    }
    return columns;
  }

  std::string history() const {
    Lines place;
    std::string order;
    for (const Column* column : position()) {
      const bool collated = column->sql_type == "text" || column->sql_type.starts_with("character");
      place.push_back(sql_name(column->name) + (collated ? R"( collate "C")" : ""));
      order += place.back() + " nulls first, ";
    }
    const Column* deleted_at = table_.column_for({std::string(cdc_deleted_at)});
    return model(
        settings_.load_mode() == LoadMode::history ? "history" : "snapshots",
        {{"hash", sql_name(table_.column(Part::hash)->name)},
         {"position", place.empty() ? "0" : join(place, ", ")},
         {"positioned", place.empty() ? "false" : "true"},
         {"order", order + "_airbyte_ab_id"},
         {"start",
          sql_name((cursor() != nullptr ? cursor() : table_.column(Part::emitted_at))->name)},
         {"and_not_deleted", deleted_at == nullptr
                                 ? ""
                                 : fmt::format(R"( and coalesce({}::text, '') in ('', '""'))",
                                               sql_name(deleted_at->name))}});
  }

  const ConfiguredStream& settings_;
  const Field schema_;
  const TableLayout& table_;
  const ModelLinks& links_;
  std::string hashable_ = "_airbyte_hashable";
};

}  // namespace

std::map<std::string, std::string> table_models(const LoadedStream& stream,
                                                const TableLayout& table, const ModelLinks& links) {
  return TableModels(stream, table, links).all();
}

}  // namespace culvert::orchestrator::dbt
