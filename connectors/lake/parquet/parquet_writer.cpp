#include "connectors/lake/parquet/parquet_writer.hpp"

#include <arrow/array.h>
#include <arrow/array/builder_binary.h>
#include <arrow/c/bridge.h>
#include <arrow/extension/json.h>
#include <arrow/extension/uuid.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/writer.h>

#include <algorithm>
#include <charconv>

#include "connectors/lake/store/status.hpp"
#include "connectors/lake/store/upload.hpp"
#include "connectors/shared/arrow/arrow_rows.hpp"
#include "protocol/uuid.hpp"

namespace culvert::lake {
namespace {

/// Those that a BatchStream gives as text. Null for any other.
std::shared_ptr<arrow::DataType> extension_for(const LogicalType& type) {
  if (type.form == LogicalType::Form::uuid) return arrow::extension::uuid();
  return type.kind == ValueType::json ? arrow::extension::json() : nullptr;
}

arrow::Result<std::shared_ptr<arrow::Array>> packed_uuids(const arrow::StringArray& texts) {
  arrow::FixedSizeBinaryBuilder packed(arrow::fixed_size_binary(16));
  for (const std::optional<std::string_view> text : texts) {
    ARROW_RETURN_NOT_OK(text ? packed.Append(uuid_bytes(*text)) : packed.AppendNull());
  }
  return packed.Finish();
}

class ParquetWriter final : public PartWriter {
 public:
  ParquetWriter(const std::vector<Column>& columns, const FileNote& note, Output out)
      : columns_(columns), out_(std::move(out)), note_bytes_(std::ssize(note.dump())) {
    arrow::FieldVector fields = checked(import_rows({}))->schema()->fields();
    for (std::size_t i = 0; i < columns.size(); ++i) {
      if (const auto type = extension_for(columns[i].type)) fields[i] = fields[i]->WithType(type);
    }
    schema_ = arrow::schema(std::move(fields));
    // A column of mostly different values gives up on its dictionary soon, which saves time.
    const auto properties = parquet::WriterProperties::Builder()
                                .compression(arrow::Compression::ZSTD)
                                ->enable_page_checksum()
                                ->enable_store_decimal_as_integer()
                                ->dictionary_pagesize_limit(64 << 10)
                                ->build();
    writer_ = checked(parquet::arrow::FileWriter::Open(*schema_, arrow::default_memory_pool(),
                                                       out_.upload, properties));
    check(writer_->AddKeyValueMetadata(
        arrow::key_value_metadata({FileNote::footer_key}, {note.dump()})));
  }

  void write(const RowBatch& rows) override {
    if (groups_ == 0 || unwritten_bytes_ >= out_.group_bytes) {
      check(writer_->NewBufferedRowGroup());
      ++groups_;
      unwritten_bytes_ = 0;
    }
    unwritten_bytes_ += static_cast<std::int64_t>(rows.bytes());
    const NextBatch next = [unread = &rows]() mutable { return std::exchange(unread, nullptr); };
    const auto batches = checked(import_rows(next));
    while (const std::shared_ptr<arrow::RecordBatch> batch = checked(batches->Next()))
      check(writer_->WriteRecordBatch(*with_extensions(*batch)));
  }

  std::int64_t size_bound() const override {
    constexpr std::int64_t footer_bytes_per_chunk = 300;
    return out_.upload->size() + unwritten_bytes_ + note_bytes_ +
           (groups_ + 2) * std::ssize(columns_) * footer_bytes_per_chunk;
  }

  void close() override { check(writer_->Close()); }

 private:
  /// `next` must outlive the result.
  arrow::Result<std::shared_ptr<arrow::RecordBatchReader>> import_rows(const NextBatch& next) {
    return arrow::ImportRecordBatchReader(stream_.emplace(columns_, next).get());
  }

  std::shared_ptr<arrow::RecordBatch> with_extensions(const arrow::RecordBatch& batch) const {
    arrow::ArrayVector arrays = batch.columns();
    for (std::size_t i = 0; i < arrays.size(); ++i) {
      if (columns_[i].type.form == LogicalType::Form::uuid)
        arrays[i] = checked(packed_uuids(static_cast<const arrow::StringArray&>(*arrays[i])));
      if (const auto& type = schema_->fields()[i]->type(); type->id() == arrow::Type::EXTENSION)
        arrays[i] = arrow::ExtensionType::WrapArray(type, arrays[i]);
    }
    return arrow::RecordBatch::Make(schema_, batch.num_rows(), std::move(arrays));
  }

  template <typename Value>
  Value checked(arrow::Result<Value> result) const {
    return require(std::move(result), "write", out_.path);
  }
  void check(const arrow::Status& status) const { require(status, "write", out_.path); }

  const std::vector<Column>& columns_;
  Output out_;
  std::int64_t note_bytes_;
  std::optional<arrow_c::BatchStream> stream_;
  std::shared_ptr<arrow::Schema> schema_;
  std::unique_ptr<parquet::arrow::FileWriter> writer_;
  std::int64_t groups_ = 0;
  std::int64_t unwritten_bytes_ = 0;  ///< Of the batches in the open row group.
};

}  // namespace

const DatabaseTraits& parquet_traits() {
  // Parquet allows more digits, but most of its readers do not.
  static const DatabaseTraits traits{
      .name = "Parquet",
      .values = {.last_timestamp_day = INT64_MAX / Moment::micros_per_day - 1},
      .max_digits = 38,
      .default_scale = 18,
      .choose_type = [](Column& column) { column.type.length = 0; }};
  return traits;
}

std::unique_ptr<PartWriter> make_parquet_writer(const std::vector<Column>& columns,
                                                const FileNote& note,
                                                const PartWriter::Output& out) {
  return std::make_unique<ParquetWriter>(columns, note, out);
}

}  // namespace culvert::lake
