#include "connectors/file/excel/workbook.hpp"

#include <algorithm>
#include <filesystem>

#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

namespace fs = std::filesystem;

bool is_true(std::string_view attribute) { return attribute == "1" || attribute == "true"; }

}  // namespace

bool Workbook::is_one(const PackedFile& file) {
  return std::ranges::count(file.members(), "[Content_Types].xml") > 0;
}

Workbook::Workbook(PackedFile file) : file_(std::move(file)) {
  std::string main;
  for (const auto& [id, link] : links_of("")) {
    if (link.kind == "officeDocument") main = link.member;
  }
  if (!main.ends_with(".xml") || main.find("workbook") == std::string::npos) {
    throw Error(ErrorKind::configuration,
                "{} is an Office document, but no .xlsx workbook. Save its data as .xlsx or CSV",
                path());
  }
  const auto links = links_of(main);
  for_each_element(file_.member(main), [&](const XmlElement& element) {
    if (element.name == "workbookPr") dates_from_1904_ |= is_true(element["date1904"]);
    if (element.name == "calcPr") awaits_calculation_ = is_true(element["fullCalcOnLoad"]);
    if (element.name != "sheet") return;
    const auto link = links.find(element["id"]);
    if (link == links.end()) throw damaged_workbook(path(), "a sheet is missing");
    if (link->second.kind != "worksheet") return;
    const bool hidden = !element["state"].empty() && element["state"] != "visible";
    sheets_.push_back({std::string(element["name"]), hidden, file_.member(link->second.member)});
  });
  for (const auto& [id, link] : links) {
    if (link.kind == "styles") read_styles(file_.member(link.member));
    if (link.kind == "sharedStrings") strings_member_ = link.member;
  }
}

/// Each part of a workbook lists those that it refers to in a file beside it.
std::map<std::string, Workbook::Link, std::less<>> Workbook::links_of(
    const std::string& member) const {
  const fs::path folder = fs::path(member).parent_path();
  const fs::path list = folder / "_rels" / (fs::path(member).filename().string() + ".rels");
  std::map<std::string, Link, std::less<>> links;
  for_each_element(file_.member(list), [&](const XmlElement& element) {
    const std::string wanted =
        ascii_lower((folder / element["Target"]).lexically_normal().relative_path().string());
    // Their names are not case-sensitive.
    const auto found = std::ranges::find(file_.members(), wanted, ascii_lower);
    const std::string_view type = element["Type"];
    links[std::string(element["Id"])] = {std::string(type.substr(type.rfind('/') + 1)),
                                         found == file_.members().end() ? wanted : *found};
  });
  return links;
}

void Workbook::read_styles(const Content& part) {
  std::map<std::int64_t, NumberFormat> own_formats;
  bool of_cells = false;
  for_each_element(part, [&](const XmlElement& element) {
    const std::int64_t id = parse_integer(element["numFmtId"]).value_or(0);
    if (element.name == "numFmt") {
      own_formats.emplace(id, NumberFormat::from_code(element["formatCode"]));
    } else if (element.name.ends_with("Xfs")) {
      of_cells = element.name == "cellXfs";
    } else if (element.name == "xf" && of_cells) {
      formats_.push_back(own_formats.contains(id) ? own_formats[id]
                                                  : NumberFormat::built_in(static_cast<int>(id)));
    }
  });
}

NumberFormat Workbook::format(std::size_t style) const {
  return style < formats_.size() ? formats_[style] : NumberFormat();
}

const SharedStrings& Workbook::strings() {
  if (strings_) return *strings_;
  return strings_member_.empty() ? strings_.emplace()
                                 : strings_.emplace(file_.member(strings_member_));
}

}  // namespace culvert::file
