#include "connectors/sqlite/destination/sqlite_writer.hpp"

#include <charconv>

#include "protocol/decimal.hpp"

namespace culvert::sqlite {
namespace {

void bind_cell(SqliteStatement& insert, int index, ValueType type, const Cell& cell) {
  if (!cell) {
    insert.bind_null(index);
  } else if (type == ValueType::boolean) {
    insert.bind_integer(index, *cell == "true" ? 1 : 0);
  } else if (type != ValueType::integer && type != ValueType::number) {
    insert.bind_text(index, *cell);
  } else if (const auto integer = parse_integer(*cell)) {
    insert.bind_integer(index, *integer);
  } else {
    // SQLite's own conversion can miss the nearest double.
    double real = 0;
    std::from_chars(cell->begin(), cell->end(), real);
    insert.bind_real(index, real);
  }
}

}  // namespace

void SqliteWriter::create(const StagingTable& table) {
  database_.execute(fmt::format("CREATE TABLE {} ({})", dialect_.staging_table(table.name),
                                dialect_.column_definitions(table.columns)));
}

void SqliteWriter::start(const StagingTable& table) {
  table_ = &table;
  database_.execute("BEGIN");
  const std::vector<std::string> marks(table.columns.size(), "?");
  insert_.emplace(database_, fmt::format("INSERT INTO {} VALUES ({})",
                                         dialect_.staging_table(table.name), join(marks, ",")));
}

void SqliteWriter::write(const RowBatch& batch) {
  RowBatch::Reader cells(batch);
  for (std::size_t row = 0; row < batch.rows(); ++row) {
    int index = 0;
    for (const Column& column : table_->columns)
      bind_cell(*insert_, ++index, column.type, cells.next());
    insert_->step();
  }
}

void SqliteWriter::finish() {
  insert_.reset();
  database_.execute("COMMIT");
}

void SqliteWriter::abort() noexcept {
  insert_.reset();
  roll_back(database_);
}

void roll_back(SqliteDatabase& database) noexcept {
  try {
    if (database.in_transaction()) database.execute("ROLLBACK");
  } catch (const std::exception&) {
    // The journal stays, and whoever opens the file next rolls back.
  }
}

}  // namespace culvert::sqlite
