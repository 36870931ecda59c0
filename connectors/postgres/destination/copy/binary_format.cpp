#include <bit>
#include <map>
#include <string>
#include <utility>

#include "connectors/postgres/destination/copy/binary_value.hpp"
#include "connectors/postgres/destination/copy/copy_format.hpp"
#include "connectors/postgres/destination/postgres_dialect.hpp"

namespace culvert::postgres {
namespace {

using namespace binary;

/// How a column's cells are written. The common types need no look at their text.
enum class Way {
  bytes,
  jsonb,
  boolean,
  smallint,
  integer,
  bigint,
  double_precision,
  numeric,
  uuid,
  date,
  time,
  timestamp,
  from_text,
  array,
};

struct Target {
  Way way;
  ValueType kind;
  const Type* type;  ///< Of an array: its elements'.
};

Way way_of(const Column& column, const std::string& type) {
  using Form = LogicalType::Form;
  if (column.part == Part::ab_id || column.type.form == Form::uuid) return Way::uuid;
  if (column.type.form == Form::bytes) return Way::bytes;
  static const std::map<std::pair<ValueType, std::string>, Way> ways{
      {{ValueType::boolean, "boolean"}, Way::boolean},
      {{ValueType::integer, "smallint"}, Way::smallint},
      {{ValueType::integer, "integer"}, Way::integer},
      {{ValueType::integer, "bigint"}, Way::bigint},
      {{ValueType::number, "numeric"}, Way::numeric},
      {{ValueType::number, "double precision"}, Way::double_precision},
      {{ValueType::text, "text"}, Way::bytes},
      {{ValueType::text, "character"}, Way::bytes},
      {{ValueType::text, "character varying"}, Way::bytes},
      {{ValueType::date, "date"}, Way::date},
      {{ValueType::time, "time without time zone"}, Way::time},
      {{ValueType::timestamp, "timestamp without time zone"}, Way::timestamp},
      {{ValueType::timestamp_tz, "timestamp with time zone"}, Way::timestamp},
      {{ValueType::json, "json"}, Way::bytes},
      {{ValueType::json, "jsonb"}, Way::jsonb},
  };
  const auto found = ways.find({column.type.kind, type});
  if (found != ways.end()) return found->second;
  return type.ends_with("[]") ? Way::array : Way::from_text;
}

template <typename Integer>
[[gnu::always_inline]] inline void put_fixed(ByteBuffer& out, Integer value) {
  char* const to = out.extend(4 + sizeof value);
  store_big_endian<std::int32_t>(to, sizeof value);
  store_big_endian(to + 4, value);
}

template <typename Integer>
Integer narrowed(const Cell& cell) {
  const auto value = std::get<std::int64_t>(cell);
  if (std::in_range<Integer>(value)) return static_cast<Integer>(value);
  throw Error(ErrorKind::data, "{} is beyond the integer type that the source declared", value);
}

void put_rare_cell(ByteBuffer& out, const Target& field, const Cell& cell) {
  const std::string text = to_text(cell, field.kind);
  if (field.way == Way::from_text) return put_value(out, field.type->encode, text);
  put_sized(out, [&] { put_array(out, *field.type, text); });
}

[[gnu::always_inline]] inline void put_cell(ByteBuffer& out, const Target& field,
                                            const Cell& cell) {
  const auto text = [&] { return std::get<std::string_view>(cell); };
  switch (field.way) {
    case Way::bytes: {
      char* const to = out.extend(4 + text().size());
      store_big_endian(to, static_cast<std::int32_t>(text().size()));
      bytes::copy(to + 4, text());
      return;
    }
    case Way::jsonb:
      return put_sized(out, [&] {
        constexpr char version = 1;
        out.append(version);
        out.append(text());
      });
    case Way::boolean: return put_fixed<std::int8_t>(out, std::get<bool>(cell) ? 1 : 0);
    case Way::smallint: return put_fixed(out, narrowed<std::int16_t>(cell));
    case Way::integer: return put_fixed(out, narrowed<std::int32_t>(cell));
    case Way::bigint: return put_fixed(out, std::get<std::int64_t>(cell));
    case Way::double_precision:
      return put_fixed(out, std::bit_cast<std::uint64_t>(std::get<double>(cell)));
    case Way::numeric: return put_sized(out, [&] { put_numeric(out, text()); });
    case Way::uuid: return put_sized(out, [&] { put_uuid(out, text()); });
    case Way::date: return put_sized(out, [&] { put_date(out, std::get<Moment>(cell)); });
    case Way::time: return put_fixed(out, std::get<Moment>(cell).micros);
    case Way::timestamp: return put_sized(out, [&] { put_timestamp(out, std::get<Moment>(cell)); });
    default: return put_rare_cell(out, field, Cell(cell));
  }
}

class BinaryFormat final : public CopyFormat {
 public:
  explicit BinaryFormat(std::vector<Target> fields) : fields_(std::move(fields)) {}

  std::string_view name() const override { return "binary"; }
  /// The signature, no flags, and no extension.
  std::string_view header() const override { return {"PGCOPY\n\xFF\r\n\0\0\0\0\0\0\0\0\0", 19}; }

  bool encode(const RowBatch& batch, ByteBuffer& out) override {
    const std::size_t start = out.size();
    try {
      put_rows(batch, out);
      return true;
    } catch (const Unusual&) {
      out.truncate(start);
      return false;
    }
  }

 private:
  void put_rows(const RowBatch& batch, ByteBuffer& out) const {
    RowBatch::Reader cells(batch);
    for (std::size_t row = 0; row < batch.rows(); ++row) {
      put(out, static_cast<std::int16_t>(fields_.size()));
      for (const Target& field : fields_) {
        const Cell cell = cells.next();
        is_null(cell) ? put<std::int32_t>(out, -1) : put_cell(out, field, cell);
      }
    }
  }

  std::vector<Target> fields_;
};

}  // namespace

std::unique_ptr<CopyFormat> binary_format(const std::vector<Column>& columns) {
  std::vector<Target> fields;
  for (const Column& column : columns) {
    const std::string name = base_type(column);
    const Way way = way_of(column, name);
    const Type* type = find_type(name.substr(0, name.size() - (way == Way::array ? 2 : 0)));
    if (type == nullptr) return nullptr;
    fields.push_back({way, column.type.kind, type});
  }
  return std::make_unique<BinaryFormat>(std::move(fields));
}

}  // namespace culvert::postgres
