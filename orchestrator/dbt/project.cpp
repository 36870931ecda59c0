#include "orchestrator/dbt/project.hpp"

#include <algorithm>

#include "orchestrator/dbt/models.hpp"
#include "orchestrator/dbt/quoting.hpp"
#include "orchestrator/dbt/templates.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator::dbt {
namespace {

/// An SQL expression that tells the table's rows apart.
std::string key_of(const LoadedStream& stream, const TableLayout& table) {
  if (table.role == TableRole::child) {
    return fmt::format("(_airbyte_ab_id, {})", sql_name(table.column(Part::hash)->name));
  }
  for (const Part part : {Part::unique_key_scd, Part::unique_key}) {
    if (const Column* column = table.column(part)) return column->name;
  }
  // Culvert does not enforce the source's own key in a full overwrite, so it is worth a test.
  std::vector<std::string> names;
  const bool replaces = stream.settings.load_mode() == LoadMode::replace;
  for (const FieldPath& path : stream.settings.primary_key) {
    if (!replaces || table.column_for(path) == nullptr) return "_airbyte_ab_id";
    names.push_back(sql_name(table.column_for(path)->name));
  }
  if (names.empty()) return "_airbyte_ab_id";
  return names.size() == 1 ? names[0] : fmt::format("({})", join(names, ", "));
}

std::string source_table(const LoadedStream& stream, const TableLayout& table) {
  std::string text = fmt::format("      - name: {}\n", yaml_text(table.name.name));
  // The stream's other tables are written with this one.
  if (&table == stream.table(TableRole::final) || stream.table(TableRole::final) == nullptr) {
    text += render("sources/freshness.yml");
  }
  return text + render("sources/key_tests.yml", {{"key", yaml_text(key_of(stream, table))}});
}

class ProjectBuilder {
 public:
  ProjectBuilder(const std::string& connection, const std::vector<LoadedStream>& streams)
      : streams_(streams) {
    ModelNames names;
    for (const LoadedStream& stream : streams) {
      const std::string& schema = stream.tables.at(0).name.schema;
      if (!sources_.contains(schema)) sources_[schema] = names.take(schema);
    }
    // dbt takes only ASCII in a project's name.
    std::string name = "dbt_" + connection;
    std::ranges::replace_if(
        name, [](char c) { return (c & 0x80) != 0; }, '_');
    project_.name = names.take(name);
  }

  Project build() {
    for (const char* file : {"dbt_project.yml", "profiles.yml"}) {
      project_.files[file] = render(file, {{"project", project_.name}});
    }
    project_.files[".gitignore"] = render("gitignore");
    for (const auto& [name, text] : templates()) {
      if (name.starts_with("macros/")) project_.files[std::string(name)] = text;
    }
    add_sources();
    for (const LoadedStream& stream : streams_) add_models(stream);
    return std::move(project_);
  }

 private:
  void add_sources() {
    std::string& text = project_.files["models/sources.yml"] = "sources:\n";
    for (const auto& [schema, source] : sources_) {
      text += render("sources/source.yml",
                     {{"name", yaml_text(source)}, {"schema", yaml_text(schema)}});
      for (const LoadedStream& stream : streams_) {
        for (const TableLayout& table : stream.tables) {
          if (table.name.schema == schema) text += source_table(stream, table);
        }
      }
    }
  }

  void add_models(const LoadedStream& stream) {
    std::map<FieldPath, std::pair<const TableLayout*, std::string>> done;
    for (const TableLayout& table : stream.modelled) {
      const std::string& source = sources_.at(table.name.schema);
      // All models share one schema.
      ModelLinks links{.model = model_names_.take(
                           sources_.size() > 1 ? source + "_" + table.name.name : table.name.name),
                       .raw = fmt::format("source('{}', '{}')", source,
                                          stream.table(TableRole::raw)->name.name)};
      if (!table.path.empty()) {
        std::tie(links.parent, links.parent_model) =
            done.at({table.path.begin(), table.path.end() - 1});
      }
      done[table.path] = {&table, links.model};
      const std::string& folder = done.at({}).second;
      for (auto& [name, sql] : table_models(stream, table, links)) {
        project_.files[fmt::format("models/{}/{}.sql", folder, name)] = std::move(sql);
      }
    }
  }

  const std::vector<LoadedStream>& streams_;
  std::map<std::string, std::string> sources_;  ///< Their names, by schema.
  ModelNames model_names_;
  Project project_;
};

}  // namespace

Project make_project(const std::string& connection, const std::vector<LoadedStream>& streams) {
  return ProjectBuilder(connection, streams).build();
}

}  // namespace culvert::orchestrator::dbt
