#include "connectors/mysql/destination/mysql_writer.hpp"

#include <charconv>

#include "connectors/mysql/destination/native_types.hpp"
#include "protocol/temporal.hpp"

namespace culvert::mysql {
namespace {

/// Longer statements are no faster, and cost both sides memory.
constexpr std::size_t insert_bytes = std::size_t{1} << 20;

/// Spells cells as the server reads them, with no quotes around.
class CellEncoder {
 public:
  void append(ByteBuffer& out, const Cell& cell, const Column& column) {
    const ValueType kind = column.type.kind;
    if (is_bit(column)) {
      append_escaped(out, bits_of(cell));
    } else if (const auto* text = std::get_if<std::string_view>(&cell)) {
      append_escaped(out, *text);
    } else if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
      char* const start = out.extend(max_integer_bytes);
      end_at(out, std::to_chars(start, start + max_integer_bytes, *integer).ptr);
    } else if (const auto* moment = std::get_if<Moment>(&cell)) {
      Temporal value;
      if (kind != ValueType::time) value.days = moment->days;
      if (kind != ValueType::date) value.nanos = moment->micros * 1000;
      append_temporal(scratch_.erase(), value);
      out.append(scratch_);
    } else if (const auto* flag = std::get_if<bool>(&cell)) {
      out.append(*flag ? '1' : '0');
    } else if (column.native == "float") {
      // The shortest spelling of the greatest FLOAT is a little greater, and would be refused.
      out.append(to_text(double{static_cast<float>(std::get<double>(cell))}, kind));
    } else {
      out.append(to_text(cell, kind));
    }
  }

  void append_line(ByteBuffer& out, RowBatch::Reader& cells, const std::vector<Column>& columns) {
    for (const Column& column : columns) {
      const Cell cell = cells.next();
      is_null(cell) ? out.append("\\N") : append(out, cell, column);
      out.append(&column == &columns.back() ? '\n' : '\t');
    }
  }

  void append_tuple(ByteBuffer& out, RowBatch::Reader& cells, const std::vector<Column>& columns) {
    for (const Column& column : columns) {
      out.append(&column == &columns.front() ? '(' : ',');
      const Cell cell = cells.next();
      if (is_null(cell)) {
        out.append("NULL");
        continue;
      }
      out.append(column.type.form == LogicalType::Form::bytes || is_bit(column) ? "_binary'" : "'");
      append(out, cell, column);
      out.append('\'');
    }
    out.append(')');
  }

 private:
  static constexpr std::size_t max_integer_bytes = 20;

  static void append_escaped(ByteBuffer& out, std::string_view bytes) {
    end_at(out, escape(out.extend(2 * bytes.size()), bytes));
  }
  static void end_at(ByteBuffer& out, const char* end) {
    out.truncate(static_cast<std::size_t>(end - out.data()));
  }

  std::string scratch_;
};

/// LOAD DATA LOCAL cuts, zeroes and skips with nothing but a warning, even in strict mode.
void require_exact(Connection& connection, std::int64_t stored_rows, std::size_t sent_rows) {
  const std::string warning = connection.first_warning(Connection::Warnings::all);
  if (warning.empty() && std::cmp_equal(stored_rows, sent_rows)) return;
  throw Error(
      ErrorKind::data,
      "{} did not store the rows as they were sent: {}. Correct the record, or exclude the field",
      connection.product(),
      warning.empty() ? fmt::format("it took {} of {}", stored_rows, sent_rows) : warning);
}

}  // namespace

void MysqlWriter::create(const StagingTable& table) {
  connection_->execute(
      dialect_.create_table(dialect_.table(table.name), table.columns) + " COMMENT = $1", {mark_});
}

void MysqlWriter::load(const StagingTable& table, const NextBatch& next) {
  if (connection_->allows_load_data()) return load_data(table, next);
  insert(table, next);
}

void MysqlWriter::load_data(const StagingTable& table, const NextBatch& next) {
  // As binary, because text is UTF-8 already and blobs must not be converted.
  const std::string statement =
      fmt::format("LOAD DATA LOCAL INFILE 'rows' INTO TABLE {} CHARACTER SET binary ({})",
                  dialect_.table(table.name), dialect_.column_list(table.columns));
  CellEncoder encoder;
  ByteBuffer lines;
  std::size_t rows = 0;
  const std::int64_t stored = connection_->load_data(statement, [&] {
    lines.truncate(0);
    if (const RowBatch* const batch = next()) {
      RowBatch::Reader cells(*batch);
      for (std::size_t row = 0; row < batch->rows(); ++row, ++rows) {
        encoder.append_line(lines, cells, table.columns);
      }
    }
    return lines.view();
  });
  require_exact(*connection_, stored, rows);
}

void MysqlWriter::insert(const StagingTable& table, const NextBatch& next) {
  const std::string head = fmt::format("INSERT INTO {} ({}) VALUES ", dialect_.table(table.name),
                                       dialect_.column_list(table.columns));
  const std::size_t max_bytes = std::min(insert_bytes, connection_->max_statement_bytes());
  CellEncoder encoder;
  ByteBuffer statement;
  ByteBuffer tuple;
  std::size_t rows = 0;
  const auto send = [&] {
    require_exact(*connection_, connection_->execute(statement.view()), rows);
    statement.truncate(rows = 0);
  };

  while (const RowBatch* batch = next()) {
    RowBatch::Reader cells(*batch);
    for (std::size_t row = 0; row < batch->rows(); ++row) {
      tuple.truncate(0);
      encoder.append_tuple(tuple, cells, table.columns);
      if (rows > 0 && statement.size() + tuple.size() >= max_bytes) send();
      statement.append(rows++ == 0 ? std::string_view(head) : ",");
      statement.append(tuple.view());
    }
  }
  send();
}

}  // namespace culvert::mysql
