#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "connectors/file/bytes/packed_file.hpp"
#include "connectors/file/excel/number_format.hpp"
#include "connectors/file/excel/shared_strings.hpp"

namespace culvert::file {

/// An .xlsx file: its sheets, and what their cells refer to.
class Workbook {
 public:
  struct Sheet {
    std::string name;
    bool hidden = false;
    Content xml;
  };

  static bool is_one(const PackedFile& file);
  /// Throws an Error if it is damaged, or another kind of Office document.
  explicit Workbook(PackedFile file);

  const std::string& path() const { return file_.path(); }
  /// Without those that hold only a chart.
  const std::vector<Sheet>& sheets() const { return sheets_; }
  bool dates_from_1904() const { return dates_from_1904_; }
  /// Whether a program wrote it that leaves the formulas for Excel to work out.
  bool awaits_calculation() const { return awaits_calculation_; }

  NumberFormat format(std::size_t style) const;
  /// Read when first asked for.
  const SharedStrings& strings();

 private:
  struct Link {
    std::string kind;
    std::string member;
  };

  std::map<std::string, Link, std::less<>> links_of(const std::string& member) const;
  void read_styles(const Content& part);

  PackedFile file_;
  std::vector<Sheet> sheets_;
  bool dates_from_1904_ = false;
  bool awaits_calculation_ = false;
  std::vector<NumberFormat> formats_;
  std::string strings_member_;
  std::optional<SharedStrings> strings_;
};

}  // namespace culvert::file
