#include "connectors/sqlite/destination/sqlite_writer.hpp"

namespace culvert::sqlite {
namespace {

void bind_cell(SqliteStatement& insert, int index, const Column& column, const Cell& cell) {
  if (const auto* text = std::get_if<std::string_view>(&cell)) {
    if (column.type.form == LogicalType::Form::bytes) return insert.bind_blob(index, *text);
    insert.bind_text(index, *text);
  } else if (const auto* integer = std::get_if<std::int64_t>(&cell)) {
    insert.bind_integer(index, *integer);
  } else if (const auto* real = std::get_if<double>(&cell)) {
    insert.bind_real(index, *real);
  } else if (const auto* flag = std::get_if<bool>(&cell)) {
    insert.bind_integer(index, *flag ? 1 : 0);
  } else {
    insert.bind_null(index);
  }
}

void insert_rows(SqliteStatement& insert, const std::vector<Column>& columns,
                 const RowBatch& batch) {
  RowBatch::Reader cells(batch);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    int index = 0;
    for (const Column& column : columns) bind_cell(insert, ++index, column, cells.next());
    insert.step();
  }
}

}  // namespace

void SqliteWriter::create(const StagingTable& table) {
  database_.execute(dialect_.create_table(dialect_.staging_table(table.name), table.columns));
}

void SqliteWriter::load(const StagingTable& table, const NextBatch& next) {
  const std::vector<std::string> marks(table.columns.size(), "?");
  try {
    database_.execute("BEGIN");
    SqliteStatement insert(
        database_, fmt::format("INSERT INTO {} VALUES ({})", dialect_.staging_table(table.name),
                               join(marks, ",")));
    while (const RowBatch* batch = next()) insert_rows(insert, table.columns, *batch);
    database_.execute("COMMIT");
  } catch (const Error&) {
    roll_back(database_);
    throw;
  }
}

void roll_back(SqliteDatabase& database) noexcept {
  try {
    if (database.in_transaction()) database.execute("ROLLBACK");
  } catch (const std::exception&) {
    // The journal stays, and whoever opens the file next rolls back.
  }
}

}  // namespace culvert::sqlite
