#include "connectors/file/source/file_parts.hpp"

#include <algorithm>
#include <array>

#include "connectors/file/excel/sheet_text.hpp"
#include "protocol/text.hpp"

namespace culvert::file {
namespace {

/// "2024/orders" for "2024/orders.csv.gz".
std::string without_extensions(const std::string& name) {
  return name.substr(0, name.rfind('/') + 1) + FileName(name).stem;
}

/// macOS adds these to the archives that it makes.
bool is_hidden(const std::string& member) {
  return member.starts_with("__MACOSX/") || member[member.rfind('/') + 1] == '.';
}

/// The number in a name that a spreadsheet gave a sheet, such as "Sheet1" or "Tabelle2". Empty for
/// any other name.
std::string default_number(const std::string& sheet) {
  constexpr std::array words{"sheet",    "tabelle", "feuil", "feuille", "hoja",   "foglio",
                             "planilha", "folha",   "blad",  "ark",     "arkusz", "list",
                             "лист",     "munka",   "sayfa", "taul",    "工作表", "シート"};
  const std::size_t digits = sheet.find_last_not_of("0123456789") + 1;
  if (std::ranges::count(words, fold_case(trim(sheet.substr(0, digits)))) == 0) return "";
  return digits < sheet.size() ? sheet.substr(digits) : sheet == "Sheet" ? "1" : "";
}

}  // namespace

/// Every workbook has a "Sheet1", and one must not overwrite another's.
std::string PartFinder::stream_for_sheet(const std::string& sheet) const {
  const std::string number = default_number(sheet);
  return number.empty() ? sheet : number == "1" ? set_.stream : set_.stream + "_" + sheet;
}

std::optional<std::string> PartFinder::stream_of(const SourceFile& file) const {
  const FileName name(file.name);
  if (settings_.stream_per_file == true) {
    const bool may_have_many =
        name.is_workbook() ? settings_.sheet.empty() : name.packing == "zip" && !name.format();
    return may_have_many ? std::nullopt : std::optional(without_extensions(file.name));
  }
  if (!name.is_workbook() || !settings_.stream.empty()) return set_.stream;
  return settings_.sheet.empty() ? std::nullopt : std::optional(stream_for_sheet(settings_.sheet));
}

std::vector<FilePart> PartFinder::parts_of(const SourceFile& file) {
  if (workbook_ && workbook_->path() == file.path) return sheets_of(file);
  const PackedFile packed(file.raw());
  if (Workbook::is_one(packed)) {
    workbook_ = std::make_shared<Workbook>(packed);
    return sheets_of(file);
  }
  const std::optional<std::string> stream = stream_of(file);
  const bool for_workbooks =
      (!settings_.sheet.empty() || settings_.range) && settings_.stream_per_file != true;
  if (file.size > 0 && (for_workbooks || (!stream && FileName(file.name).is_workbook()))) {
    // This names the kind of file that it is instead, if that is known.
    if (!packed.is_zip()) open_text(packed.content(), settings_.encoding);
    throw Error(ErrorKind::configuration, "{} is no Excel workbook. {}", file.path,
                for_workbooks ? "Remove `sheet` and `range`, or choose the workbooks with a glob"
                              : "If it is CSV or JSON, give it that extension or set `stream`");
  }
  if (!packed.is_zip()) {
    return {{stream.value_or(without_extensions(file.name)), file.name, packed.content()}};
  }

  std::vector<std::string> members = packed.members();
  std::erase_if(members, is_hidden);
  const auto is_data = [](const std::string& member) {
    const FileName name(member);
    return name.format() && name.packing.empty();
  };
  const bool takes_any =
      members.size() == 1 || (settings_.format && std::ranges::none_of(members, is_data));
  std::vector<FilePart> parts;
  for (const std::string& member : members) {
    const std::string name = file.name + "/" + member;
    const FileName kind(member);
    if (is_data(member) || (takes_any && kind.packing.empty() && !kind.is_workbook())) {
      parts.push_back({stream.value_or(without_extensions(member)), name, packed.member(member)});
    } else {
      passed_over_.push_back(name);
    }
  }
  if (!parts.empty()) return parts;
  throw Error(ErrorKind::configuration,
              "{} holds no plain file with a CSV or JSON extension. Unpack it", file.path);
}

std::vector<FilePart> PartFinder::sheets_of(const SourceFile& file) {
  std::vector<FilePart> parts;
  std::vector<std::string> names;
  for (const Workbook::Sheet& sheet : workbook_->sheets()) {
    names.push_back(sheet.name);
    const bool wanted = settings_.sheet.empty()
                            ? has_cells(sheet)
                            : fold_case(sheet.name) == fold_case(settings_.sheet);
    if (!wanted && settings_.sheet.empty())
      empty_sheets_[stream_for_sheet(sheet.name)] = sheet.name;
    if (!wanted) continue;
    parts.push_back({sheet.name, file.name,
                     sheet_text(workbook_, sheet, settings_.range, settings_.decimal.value_or('.')),
                     sheet.hidden && settings_.sheet.empty()});
  }
  if (parts.empty() && !settings_.sheet.empty()) {
    throw Error(ErrorKind::configuration, "{} has no sheet '{}'.{}", file.path, settings_.sheet,
                did_you_mean(settings_.sheet, names));
  }
  const auto shown = std::ranges::count(parts, false, &FilePart::hidden);
  if (const std::optional<std::string> stream = stream_of(file)) {
    if (shown > 1) {
      throw Error(ErrorKind::configuration,
                  "{} is to be the one stream '{}', but has several sheets. Set `sheet` to {}",
                  file.path, *stream, one_of(names));
    }
    std::erase_if(parts, std::mem_fn(&FilePart::hidden));
    for (FilePart& part : parts) part.stream = *stream;
  } else if (settings_.stream_per_file == true) {
    for (FilePart& part : parts) {
      part.stream =
          without_extensions(file.name) + (shown == 1 && !part.hidden ? "" : "_" + part.stream);
    }
  } else {
    for (FilePart& part : parts) {
      const std::string name = stream_for_sheet(part.stream);
      part.stream = spellings_.try_emplace(fold_case(name), name).first->second;
    }
  }
  return parts;
}

void read_steadily(const SourceFile& file, const std::function<void()>& read) {
  try {
    read();
  } catch (const Error&) {
    file.require_unchanged();
    throw;
  }
  file.require_unchanged();
}

void StreamFiles::read(const SourceFile& file, const PartReader& reader) const {
  read_steadily(file, [&] {
    for (const FilePart& part : finder.parts_of(file)) {
      if (part.stream != stream) continue;
      TextReader text(part.content, settings.encoding);
      reader(text, file, part);
    }
  });
}

void StreamFiles::read_all(const PartReader& reader) const {
  for (const SourceFile& file : files) read(file, reader);
}

}  // namespace culvert::file
