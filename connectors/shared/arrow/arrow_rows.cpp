#include "connectors/shared/arrow/arrow_rows.hpp"

#include <array>
#include <cerrno>
#include <memory>

#include "protocol/error.hpp"

namespace culvert::arrow_c {
namespace {

__extension__ using Int128 = __int128;

/// The format string of the type.
std::string format_of(const LogicalType& type) {
  switch (type.kind) {
    case ValueType::boolean: return "b";
    case ValueType::integer: return type.bits == 16 ? "s" : type.bits == 32 ? "i" : "l";
    case ValueType::number:
      return type.is_decimal() ? fmt::format("d:{},{}", type.precision, type.scale) : "g";
    case ValueType::date: return "tdD";
    case ValueType::time: return "ttu";
    case ValueType::timestamp: return "tsu:";
    case ValueType::timestamp_tz: return "tsu:UTC";
    default: return type.form == LogicalType::Form::bytes ? "z" : "u";
  }
}

/// The decimal's digits, as if it had exactly `scale` of them after its point.
Int128 unscaled(std::string_view text, int scale) {
  const std::size_t point = text.find('.');
  Int128 value = 0;
  for (const char c : text) {
    if (is_digit(c)) value = value * 10 + (c - '0');
  }
  for (auto have = point == text.npos ? 0 : text.size() - point - 1; std::cmp_less(have, scale);
       ++have)
    value *= 10;
  return text.starts_with('-') ? -value : value;
}

/// The buffers of one column.
class ColumnBuilder {
 public:
  ColumnBuilder(const LogicalType& type, std::size_t rows)
      : type_(type), validity_((rows + 7) / 8) {
    const char format = format_of(type)[0];
    has_offsets_ = format == 'u' || format == 'z';
    if (has_offsets_) put<std::int32_t>(0);
    if (type.kind == ValueType::boolean)
      std::fill_n(values_.extend(validity_.size()), validity_.size(), 0);
  }

  void add(const Cell& cell, std::size_t row) {
    const auto bit = static_cast<char>(1 << row % 8);
    if (is_null(cell)) {
      ++nulls_;
    } else {
      validity_[row / 8] = static_cast<char>(validity_[row / 8] | bit);
    }

    if (has_offsets_) {
      bytes_.append(value_of<std::string_view>(cell));
      put(static_cast<std::int32_t>(bytes_.size()));
    } else if (type_.kind == ValueType::boolean) {
      if (value_of<bool>(cell))
        values_.data()[row / 8] = static_cast<char>(values_.data()[row / 8] | bit);
    } else if (type_.kind == ValueType::integer) {
      put_integer(value_of<std::int64_t>(cell));
    } else if (type_.is_decimal()) {
      put(unscaled(value_of<std::string_view>(cell), type_.scale));
    } else if (type_.kind == ValueType::number) {
      put(value_of<double>(cell));
    } else {
      put_moment(value_of<Moment>(cell));
    }
  }

  /// `out` points into this builder.
  void describe(ArrowArray& out, std::size_t rows) {
    buffers_ = {validity_.data(), values_.data(), bytes_.size() > 0 ? bytes_.data() : ""};
    out.length = static_cast<std::int64_t>(rows);
    out.null_count = nulls_;
    out.n_buffers = has_offsets_ ? 3 : 2;
    out.buffers = buffers_.data();
  }

 private:
  /// A NULL takes up a slot too.
  template <typename Value>
  static Value value_of(const Cell& cell) {
    return is_null(cell) ? Value() : std::get<Value>(cell);
  }

  template <typename Value>
  void put(Value value) {
    std::memcpy(values_.extend(sizeof value), &value, sizeof value);
  }

  void put_integer(std::int64_t value) {
    if (type_.bits == 16) return put(static_cast<std::int16_t>(value));
    if (type_.bits == 32) return put(static_cast<std::int32_t>(value));
    put(value);
  }

  void put_moment(const Moment& moment) {
    if (type_.kind == ValueType::date) return put<std::int32_t>(std::max(moment.days, -INT32_MAX));
    if (moment.is_infinite()) return put<std::int64_t>(moment.days > 0 ? INT64_MAX : -INT64_MAX);
    put<std::int64_t>(moment.days * Moment::micros_per_day + moment.micros);
  }

  LogicalType type_;
  bool has_offsets_ = false;
  std::int64_t nulls_ = 0;
  std::vector<char> validity_;
  ByteBuffer values_;  ///< Or for text, where each value ends.
  ByteBuffer bytes_;
  std::array<const void*, 3> buffers_{};
};

/// What an exported schema or array keeps alive. A consumer may take a child and release it apart
/// from its parent, so each has its own.
template <typename Struct, typename Content>
struct Node {
  Content content;
  std::vector<Owned<Struct>> children;
  std::vector<Struct*> pointers;

  /// Makes `out` the owner of a new node.
  static Node& attach(Struct& out, Content content, std::size_t child_count) {
    auto node =
        std::make_unique<Node>(Node{std::move(content), std::vector<Owned<Struct>>(child_count)});
    for (Owned<Struct>& child : node->children) node->pointers.push_back(&child.value);
    out = {};
    out.n_children = static_cast<std::int64_t>(child_count);
    out.children = node->pointers.data();
    out.release = [](Struct* self) {
      delete static_cast<Node*>(self->private_data);
      self->release = nullptr;
    };
    out.private_data = node.get();
    return *node.release();
  }
};

void export_field(ArrowSchema& out, std::string format, std::string name, std::size_t child_count) {
  using Names = std::pair<std::string, std::string>;
  const Names& names =
      Node<ArrowSchema, Names>::attach(out, {std::move(format), std::move(name)}, child_count)
          .content;
  out.format = names.first.c_str();
  out.name = names.second.c_str();
  out.flags = ARROW_FLAG_NULLABLE;
}

void export_schema(ArrowSchema& out, const std::vector<Column>& columns) {
  export_field(out, "+s", "", columns.size());
  for (std::size_t i = 0; i < columns.size(); ++i) {
    export_field(*out.children[i], format_of(columns[i].type), columns[i].name, 0);
  }
}

void export_batch(ArrowArray& out, const std::vector<Column>& columns, RowBatch::Reader& cells,
                  std::size_t rows) {
  std::vector<ColumnBuilder> builders;
  for (const Column& column : columns) builders.emplace_back(column.type, rows);
  for (std::size_t row = 0; row < rows; ++row) {
    for (ColumnBuilder& builder : builders) builder.add(cells.next(), row);
  }

  // A record batch has one buffer, for NULL rows, which is absent.
  const void** const no_buffer =
      &Node<ArrowArray, const void*>::attach(out, nullptr, columns.size()).content;
  out.length = static_cast<std::int64_t>(rows);
  out.n_buffers = 1;
  out.buffers = no_buffer;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    ArrowArray& child = *out.children[i];
    Node<ArrowArray, ColumnBuilder>::attach(child, std::move(builders[i]), 0)
        .content.describe(child, rows);
  }
}

template <typename Value>
Value value_at(const ArrowArray& array, std::int64_t index) {
  return static_cast<const Value*>(array.buffers[1])[index];
}

SqlValue read_value(const ArrowArray& array, std::string_view format, std::int64_t row) {
  const std::int64_t index = array.offset + row;
  const auto* const validity = static_cast<const std::uint8_t*>(array.buffers[0]);
  if (validity != nullptr && (validity[index / 8] >> index % 8 & 1) == 0) return std::nullopt;
  if (format == "i") return std::to_string(value_at<std::int32_t>(array, index));
  if (format == "l") return std::to_string(value_at<std::int64_t>(array, index));
  if (format != "u")
    throw Error(ErrorKind::system, "a query gave the unexpected Arrow type '{}'", format);
  const auto* const bytes = static_cast<const char*>(array.buffers[2]);
  return std::string(bytes + value_at<std::int32_t>(array, index),
                     bytes + value_at<std::int32_t>(array, index + 1));
}

}  // namespace

BatchStream::BatchStream(const std::vector<Column>& columns, const NextBatch& next)
    : columns_(columns), next_(next) {
  stream_.private_data = this;
  stream_.get_schema = [](ArrowArrayStream* stream, ArrowSchema* out) {
    export_schema(*out, static_cast<BatchStream*>(stream->private_data)->columns_);
    return 0;
  };
  stream_.get_next = [](ArrowArrayStream* stream, ArrowArray* out) {
    BatchStream& self = *static_cast<BatchStream*>(stream->private_data);
    *out = {};
    try {
      self.export_next(*out);
      return 0;
    } catch (const std::exception&) {
      self.failure_ = std::current_exception();
      return EIO;
    }
  };
  stream_.get_last_error = [](ArrowArrayStream* /*stream*/) { return "the rows ended early"; };
  stream_.release = [](ArrowArrayStream* stream) { stream->release = nullptr; };
}

void BatchStream::export_next(ArrowArray& out) {
  if (unread_rows_ == 0) {
    const RowBatch* const batch = next_();
    if (batch == nullptr) return;
    cells_.emplace(*batch);
    unread_rows_ = batch->rows();
  }
  // DuckDB 2.0 fails on a record batch that is longer than its own vectors.
  constexpr std::size_t max_rows = 2048;
  const std::size_t rows = std::min(unread_rows_, max_rows);
  export_batch(out, columns_, *cells_, rows);
  unread_rows_ -= rows;
}

void read_rows(ArrowArrayStream& stream, const RowVisitor& visit) {
  const auto check = [&](int code) {
    if (code == 0) return;
    const char* const message = stream.get_last_error(&stream);
    throw Error(ErrorKind::system, "cannot read a query's result: {}",
                message != nullptr ? message : "");
  };
  Owned<ArrowSchema> schema;
  check(stream.get_schema(&stream, &schema.value));

  while (true) {
    Owned<ArrowArray> batch;
    check(stream.get_next(&stream, &batch.value));
    if (batch.value.release == nullptr) return;
    for (std::int64_t row = 0; row < batch.value.length; ++row) {
      SqlRow values;
      for (std::int64_t i = 0; i < batch.value.n_children; ++i) {
        values.push_back(read_value(*batch.value.children[i], schema.value.children[i]->format,
                                    batch.value.offset + row));
      }
      visit(values);
    }
  }
}

}  // namespace culvert::arrow_c
