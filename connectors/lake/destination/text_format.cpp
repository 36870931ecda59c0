#include <arrow/io/compressed.h>
#include <arrow/util/compression.h>

#include "connectors/file/destination/stream_writer.hpp"
#include "connectors/lake/destination/row_format.hpp"
#include "connectors/lake/parquet/schemas.hpp"
#include "connectors/lake/store/status.hpp"
#include "connectors/lake/store/upload.hpp"

namespace culvert::lake {
namespace {

/// For batches in which each row is one text.
class TextWriter final : public PartWriter {
 public:
  TextWriter(const Output& out, const std::string& header, bool gzip)
      : out_(out), stream_(out.upload) {
    if (gzip) {
      codec_ = require(arrow::util::Codec::Create(arrow::Compression::GZIP), "write", out.path);
      stream_ = require(arrow::io::CompressedOutputStream::Make(codec_.get(), out.upload), "write",
                        out.path);
    }
    put(header);
  }

  void write(const RowBatch& rows) override {
    std::string text;
    RowBatch::Reader cells(rows);
    for (std::size_t row = 0; row < rows.rows(); ++row)
      text += std::get<std::string_view>(cells.next());
    put(text);
  }

  std::int64_t size_bound() const override {
    constexpr std::int64_t gzip_trailer_bytes = 100;
    return out_.upload->size() + gzip_trailer_bytes;
  }

  void close() override { require(stream_->Close(), "write", out_.path); }

 private:
  void put(std::string_view text) {
    require(stream_->Write(text), "write", out_.path);
    require(stream_->Flush(), "write", out_.path);
  }

  Output out_;
  std::unique_ptr<arrow::util::Codec> codec_;
  std::shared_ptr<arrow::io::OutputStream> stream_;
};

/// The file destination's writer spells the rows, and this takes each from it.
class TextFormat final : public RowFormat, file::TextSink {
 public:
  TextFormat(const LoadPlan& plan, const Target& target) : plan_(plan), target_(target) {
    for (const Column& column : plan.after.tables.at(0).columns)
      columns_.set(column.field[0], schema_for(column.type));
    start_writer();
    header_ = std::exchange(text_, {});
  }

  void encode(const RecordView& record, RowBatch& out) override {
    text_.clear();
    writer_->write(record);
    out.add_text(text_);
    out.end_row();
  }

  std::unique_ptr<PartWriter> start_part(const PartWriter::Output& out) const override {
    return std::make_unique<TextWriter>(out, header_, target_.text.gzip);
  }

  std::int64_t report_changes(Emitter& out) override {
    for (const Warning& warning : writer_->warnings(plan_.id())) out.warn(warning);
    const std::int64_t count = writer_->changed_values();
    start_writer();
    return count;
  }

 private:
  void start_writer() {
    writer_ = is_json(target_.text.format)
                  ? file::make_json_writer(*this, target_.text, false)
                  : file::make_csv_writer(*this, target_.text, false, object_schema(columns_));
  }

  const std::string& path() const override { return target_.path; }
  void write(std::string_view bytes) override { text_ += bytes; }

  const LoadPlan& plan_;
  const Target& target_;
  Json columns_;
  std::unique_ptr<file::StreamWriter> writer_;
  std::string header_;
  std::string text_;
};

}  // namespace

std::unique_ptr<RowFormat> make_text_format(const LoadPlan& plan, const Target& target) {
  return std::make_unique<TextFormat>(plan, target);
}

}  // namespace culvert::lake
