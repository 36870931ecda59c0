#pragma once

#include <arrow/io/type_fwd.h>

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "connectors/lake/parquet/file_note.hpp"
#include "connectors/lake/parquet/spelling.hpp"
#include "connectors/sdk/emitter.hpp"

namespace parquet {
class FileMetaData;
namespace arrow {
class FileReader;
}
}  // namespace parquet

namespace culvert::lake {

/// One file to read. Each method throws a data Error, which names it, if it is damaged.
class ParquetFile {
 public:
  /// It reads the footer.
  ParquetFile(std::shared_ptr<arrow::io::RandomAccessFile> input, std::string path);

  /// The schemas of its fields.
  const Json& properties() const { return properties_; }
  const FileNote& note() const { return note_; }
  std::int64_t rows() const;

  /// Writes a record for each row, with the fields that are among `wanted` and then `added`, in
  /// which each member follows a comma. It reads no other column.
  void emit(const Json& wanted, std::string_view added, RecordWriter& out) const;

 private:
  struct Column {
    std::string name;
    Spelling spelling;
    int first_leaf;
    int end_leaf;
  };

  std::unique_ptr<parquet::arrow::FileReader> open(arrow::TimeUnit::type int96_unit) const;
  void describe();
  void emit_columns(const std::vector<const Column*>& columns, std::string_view added,
                    RecordWriter& out) const;
  /// Parquet's library both returns its failures and throws them.
  void guarded(const std::function<void()>& step) const;
  template <typename Value>
  Value checked(arrow::Result<Value> result) const;
  void check(const arrow::Status& status) const;

  std::shared_ptr<arrow::io::RandomAccessFile> input_;
  std::string path_;
  std::shared_ptr<parquet::FileMetaData> footer_;
  std::vector<Column> columns_;
  Json properties_ = Json::object();
  FileNote note_;
};

}  // namespace culvert::lake
