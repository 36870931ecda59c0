#pragma once

#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "connectors/file/source/csv_encoder.hpp"
#include "connectors/file/source/selection.hpp"
#include "connectors/sdk/emitter.hpp"

namespace culvert::file {

/// Turns files into one stream's records.
class RecordEmitter {
 public:
  RecordEmitter(const ConfiguredStream& stream, const Settings& settings, Emitter& out,
                Warnings& warnings);

  /// Settles how each CSV column of `files` is spelt. The catalog says so if it was `surveyed` from
  /// these very files; otherwise they are read once more to find out. `marks` has the decimal marks
  /// of earlier runs, and is brought up to date.
  void prepare(const StreamFiles& files, bool surveyed, Json& marks);

  void emit(TextReader& text, const SourceFile& file, const FilePart& part);

 private:
  void warn_of_padded_keys();
  void note_decimal_marks(Json& marks);
  void emit_csv(TextReader& text, const BadRowHandler& skip);
  void emit_json(TextReader& text, const BadRowHandler& skip);
  void emit_members(std::string_view members);
  void check_expected(std::string_view name, const TextReader& text);

  const ConfiguredStream& stream_;
  const Settings& settings_;
  Emitter& out_;
  Selection selection_;
  RecordWriter writer_;
  Warnings& warnings_;
  bool may_have_new_fields_;
  ColumnFormats formats_;
  std::string origin_;
  std::set<std::string, std::less<>> new_fields_;
};

}  // namespace culvert::file
