#include "connectors/lake/parquet/parquet_file.hpp"

#include <arrow/array.h>
#include <arrow/record_batch.h>
#include <arrow/util/key_value_metadata.h>
#include <parquet/arrow/reader.h>

#include <algorithm>

#include "connectors/lake/parquet/schemas.hpp"
#include "connectors/lake/store/status.hpp"
#include "connectors/shared/extract/table.hpp"
#include "protocol/text.hpp"

namespace culvert::lake {
namespace {

/// A number of no stated size was stored with all the decimals that its column has.
Spelling without_trailing_zeros(const Spelling& spelling) {
  return {spelling.schema, [bind = spelling.bind](Values values) -> Appender {
            return [append = bind(values)](std::string& out, std::int64_t i) {
              append(out, i);
              out.erase(out.find_last_not_of('0') + 1);
              if (out.back() == '.') out.pop_back();
            };
          }};
}

/// Another program may have changed a column, and kept the footer's note.
Spelling as_noted(Spelling spelling, const Json& noted) {
  if (noted.is_null()) return spelling;
  const LogicalType stored = field_in(spelling.schema).logical_type();
  const LogicalType declared = field_in(noted).logical_type();
  const ValueType kind = declared.kind == ValueType::time_tz ? ValueType::text : declared.kind;
  if (kind != stored.kind) return spelling;
  spelling.schema = noted;
  return stored.scale > 0 && !declared.is_decimal() ? without_trailing_zeros(spelling) : spelling;
}

/// Rows for about 4 MB of values, going by the file's widest rows.
std::int64_t batch_rows(const parquet::FileMetaData& footer) {
  std::int64_t row_bytes = 1;
  for (int i = 0; i < footer.num_row_groups(); ++i) {
    const auto group = footer.RowGroup(i);
    row_bytes = std::max(row_bytes,
                         group->total_byte_size() / std::max<std::int64_t>(group->num_rows(), 1));
  }
  return std::clamp<std::int64_t>((4 << 20) / row_bytes, 1, 2048);
}

/// The columns of one batch, ready to be written row by row.
class BoundRows {
 public:
  void add(const std::string& name, const Spelling& spelling, Values values) {
    // Where null is a value, NULL is an absent field.
    const bool omits_null = values.array.type()->ToString() == "extension<arrow.json>";
    members_.push_back(
        {extract::member_prefix(name), &values.array, spelling.bind(values), omits_null});
  }

  void add_meta(const Spelling& spelling, Values values) {
    meta_ = {extract::member_prefix("meta"), &values.array, spelling.bind(values), true};
  }

  void append(std::string& out, std::int64_t row, std::string_view added) const {
    const std::size_t start = out.size();
    for (const Member& member : members_) member.append_to(out, row);
    extract::close_object(out += added, start);
    if (meta_) meta_->append_to(out, row);
  }

 private:
  struct Member {
    std::string prefix;
    const arrow::Array* array;
    Appender append;
    bool omits_null;

    void append_to(std::string& out, std::int64_t row) const {
      if (array->IsValid(row)) return append(out += prefix, row);
      if (!omits_null) out.append(prefix).append("null");
    }
  };

  std::vector<Member> members_;
  std::optional<Member> meta_;  ///< It follows the record's data.
};

}  // namespace

ParquetFile::ParquetFile(std::shared_ptr<arrow::io::RandomAccessFile> input, std::string path)
    : input_(std::move(input)), path_(std::move(path)) {
  guarded([&] {
    footer_ = parquet::ReadMetaData(input_);
    describe();
  });
}

std::int64_t ParquetFile::rows() const { return footer_->num_rows(); }

std::unique_ptr<parquet::arrow::FileReader> ParquetFile::open(
    arrow::TimeUnit::type int96_unit) const {
  // Each column is read a piece at a time. In a cloud each piece is a request.
  parquet::ReaderProperties pages;
  pages.enable_buffered_stream();
  pages.set_buffer_size(
      std::clamp((32 << 20) / std::max(footer_->num_columns(), 1), 16 << 10, 2 << 20));
  pages.set_page_checksum_verification(true);
  parquet::ArrowReaderProperties arrays;
  arrays.set_pre_buffer(false);
  arrays.set_batch_size(batch_rows(*footer_));
  arrays.set_arrow_extensions_enabled(true);
  arrays.set_coerce_int96_timestamp_unit(int96_unit);
  parquet::arrow::FileReaderBuilder builder;
  check(builder.Open(input_, pages, footer_));
  return checked(builder.properties(arrays)->Build());
}

void ParquetFile::describe() {
  if (const auto& pairs = footer_->key_value_metadata())
    note_ = FileNote::parse(pairs->Get(FileNote::footer_key).ValueOr(""));
  std::shared_ptr<arrow::Schema> schema;
  check(open(arrow::TimeUnit::MILLI)->GetSchema(&schema));
  Leaves leaves{*footer_->schema()};
  for (const auto& field : schema->fields()) {
    const std::string& name = field->name();
    const int first_leaf = leaves.next;
    try {
      if (properties_.contains(name)) throw Error(ErrorKind::data, "the file has two of that name");
      Spelling spelling = as_noted(spelling_of(*field->type(), leaves), note_.fields[name]);
      columns_.push_back({name, std::move(spelling), first_leaf, leaves.next});
    } catch (const Error& error) {
      throw error.within(fmt::format("{}: column '{}'", path_, name));
    }
    if (name != note_.meta_column || name.empty())
      properties_.set(name, columns_.back().spelling.schema);
  }
}

void ParquetFile::emit(const Json& wanted, std::string_view added, RecordWriter& out) const {
  std::vector<const Column*> columns;
  for (const Column& column : columns_) {
    if (wanted.contains(column.name) && properties_.contains(column.name))
      columns.push_back(&column);
  }
  // The notes hold original values, so they go on only if no field is left out.
  if (columns.size() == properties_.members().size()) {
    columns.clear();
    for (const Column& column : columns_) columns.push_back(&column);
  }
  guarded([&] { emit_columns(columns, added, out); });
}

void ParquetFile::emit_columns(const std::vector<const Column*>& columns, std::string_view added,
                               RecordWriter& out) const {
  std::vector<int> leaves;
  bool has_int96 = false;
  for (const Column* column : columns) {
    for (int leaf = column->first_leaf; leaf < column->end_leaf; ++leaf) {
      leaves.push_back(leaf);
      has_int96 |= footer_->schema()->Column(leaf)->physical_type() == parquet::Type::INT96;
    }
  }
  const auto reader = open(arrow::TimeUnit::MILLI);
  const auto fine_reader = has_int96 ? open(arrow::TimeUnit::NANO) : nullptr;
  std::int64_t count = 0;
  for (int group = 0; group < footer_->num_row_groups(); ++group) {
    const auto batches = checked(reader->GetRecordBatchReader({group}, leaves));
    const auto fine_batches =
        has_int96 ? checked(fine_reader->GetRecordBatchReader({group}, leaves)) : nullptr;
    while (const std::shared_ptr<arrow::RecordBatch> batch = checked(batches->Next())) {
      const auto fine = has_int96 ? checked(fine_batches->Next()) : batch;
      check(batch->Validate());
      BoundRows rows;
      for (std::size_t i = 0; i < columns.size(); ++i) {
        const Values values{*batch->columns().at(i), *fine->columns().at(i)};
        if (properties_.contains(columns[i]->name)) {
          rows.add(columns[i]->name, columns[i]->spelling, values);
        } else {
          rows.add_meta(columns[i]->spelling, values);
        }
      }
      for (std::int64_t row = 0; row < batch->num_rows(); ++row, ++count) {
        rows.append(out.begin(), row, added);
        out.end();
      }
    }
  }
  if (count != rows())
    check(arrow::Status::Invalid("it has ", count, " rows, and its footer says ", rows()));
}

void ParquetFile::guarded(const std::function<void()>& step) const {
  try {
    step();
  } catch (const parquet::ParquetStatusException& error) {
    check(error.status());
  } catch (const parquet::ParquetException& error) {
    check(arrow::Status::IOError(error.what()));
  }
}

template <typename Value>
Value ParquetFile::checked(arrow::Result<Value> result) const {
  check(result.status());
  return std::move(result).ValueUnsafe();
}

void ParquetFile::check(const arrow::Status& status) const {
  if (status.ok() || is_from_store(status)) return require(status, "read", path_);
  throw Error(
      ErrorKind::data,
      "{} is damaged, cut short, encrypted or no Parquet file ({}). Fetch or export it again",
      path_, replace_all(trim(status.message()), "\n", " "));
}

}  // namespace culvert::lake
