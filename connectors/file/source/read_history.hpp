#pragma once

#include <cstddef>
#include <map>
#include <string>
#include <vector>

#include "connectors/file/source/file_set.hpp"
#include "protocol/json.hpp"

namespace culvert::file {

/// The state of an incremental read: the version of each file that has been read. No date serves
/// as a cursor, because copied and unpacked files arrive with old ones.
class ReadHistory {
 public:
  /// Throws a configuration Error for a state of another shape.
  ReadHistory(const Json& state, const std::vector<SourceFile>& present);

  bool has_read(const SourceFile& file) const;
  bool has_read_another_version(const SourceFile& file) const;
  void add(const SourceFile& file);

  /// By CSV column: the mark that earlier runs read its numbers with.
  Json& decimal_marks() { return decimal_marks_; }

  /// What a survey has learnt of these files, so that the next need not open them.
  const Json& memory() const { return memory_; }
  void remember(Json memory) { memory_ = std::move(memory); }

  std::size_t size() const { return versions_.size(); }
  Json to_json() const;

 private:
  std::map<std::string, std::string> versions_;
  Json decimal_marks_;
  Json memory_;
};

}  // namespace culvert::file
