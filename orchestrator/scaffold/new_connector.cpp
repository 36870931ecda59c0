#include "orchestrator/scaffold/new_connector.hpp"

#include "orchestrator/registry/registry.hpp"
#include "orchestrator/scaffold/template.hpp"

namespace culvert::orchestrator {
namespace {

/// The connector is made of the templates in common/ and in the folder of its language.
struct Language {
  const char* key;  ///< In a connection file.
  const char* program;
  const char* code;
  const char* build = "";
};

const std::map<std::string, Language>& languages() {
  static const std::map<std::string, Language> all{
      {"manifest", {"manifest", "manifest.yaml", "manifest.yaml"}},
      {"python", {"command", "./@role@.py", "@role@.py and api.py"}},
      {"node", {"command", "./@role@.mjs", "@role@.mjs and api.mjs"}},
      {"go", {"command", "./@name@", "@role@.go and api.go", "go build && "}},
  };
  return all;
}

std::map<std::string, std::string> files_of(Role role, const std::string& language,
                                            const Terms& terms) {
  static const std::map<std::string_view, std::string_view> templates{
#include "scaffold_templates.inc"
  };
  const std::string_view other =
      role_names[role == Role::source ? Role::destination : Role::source];
  std::map<std::string, std::string> files;
  for (const auto& [path, text] : templates) {
    const bool belongs = path.starts_with("common/") || path.starts_with(language + "/");
    if (!belongs || path.find(other) != std::string_view::npos) continue;
    files.emplace(path.substr(path.find('/') + 1), fill_template(text, terms));
  }
  return files;
}

}  // namespace

std::vector<std::string> connector_languages() {
  std::vector<std::string> names;
  for (const auto& entry : languages()) names.push_back(entry.first);
  return names;
}

NewConnector write_new_connector(Role role, const std::string& name, const std::string& language) {
  if (!is_plain_name(name)) {
    throw Error(ErrorKind::configuration,
                "'{}' cannot be a connector's name. Use letters, digits, - and _", name);
  }
  if (language == "manifest" && role != Role::source) {
    throw Error(ErrorKind::configuration,
                "a manifest can only be a source. Choose python, node or go");
  }
  const std::string kind(role_names[role]);
  const std::string folder = name.starts_with(kind + "-") ? name : kind + "-" + name;
  std::error_code absent;
  if (std::filesystem::exists(folder, absent) && !std::filesystem::is_empty(folder, absent)) {
    throw Error(ErrorKind::configuration, "{} exists. Choose another name, or move that away",
                folder);
  }

  const Language& chosen = languages().at(language);
  Terms terms{{"role", kind}, {"name", folder}, {"key", chosen.key}, {"build", chosen.build}};
  terms.emplace("program", fill_template(chosen.program, terms));
  terms.emplace("code", fill_template(chosen.code, terms));
  terms.emplace("end", fill_template("@key@:@program@", terms));
  NewConnector connector{folder, files_of(role, language, terms), terms.at("end"),
                         fill_template("@build@python3 test_@role@.py", terms)};
  write_files(connector.files, folder);
  return connector;
}

}  // namespace culvert::orchestrator
