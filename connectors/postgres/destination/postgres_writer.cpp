#include "connectors/postgres/destination/postgres_writer.hpp"

namespace culvert::postgres {
namespace {

/// libpq copies what it is given, so a huge record goes in pieces.
constexpr std::size_t max_message_bytes = std::size_t{1} << 20;

/// Staging need not wait for the disk: the final commit does, for all of the log before it.
constexpr std::string_view asynchronous = "; SET LOCAL synchronous_commit = off; ";

}  // namespace

PostgresWriter::PostgresWriter(std::shared_ptr<Connection> connection, const Dialect& dialect,
                               std::string begin, std::string mark)
    : connection_(std::move(connection)),
      dialect_(dialect),
      begin_(std::move(begin).append(asynchronous)),
      mark_(std::move(mark)) {}

void PostgresWriter::create(const StagingTable& table) {
  execute(fmt::format("CREATE {0}TABLE {1} ({2}); COMMENT ON TABLE {1} IS {3}",
                      table.adoptable ? "" : "UNLOGGED ", dialect_.staging_table(table.name),
                      dialect_.column_definitions(table.columns),
                      connection_->quote_literal(mark_)));
}

void PostgresWriter::execute(const std::string& sql) {
  try {
    connection_->execute(begin_ + sql + "; COMMIT");
  } catch (const Error&) {
    roll_back(*connection_);
    throw;
  }
}

void PostgresWriter::load(const StagingTable& table, const NextBatch& next) {
  try {
    const RowBatch* batch = next();
    if (const auto binary = binary_format(table.columns)) batch = copy(table, *binary, batch, next);
    if (batch != nullptr) copy(table, *text_format(table.columns), batch, next);
  } catch (const Error&) {
    roll_back(*connection_);
    throw;
  }
}

const RowBatch* PostgresWriter::copy(const StagingTable& table, CopyFormat& format,
                                     const RowBatch* batch, const NextBatch& next) {
  connection_->execute(fmt::format("{}COPY {} FROM STDIN (FORMAT {})", begin_,
                                   dialect_.staging_table(table.name), format.name()));
  ByteBuffer encoded;
  try {
    if (!format.header().empty()) connection_->put_copy_data(format.header());
    for (; batch != nullptr && format.encode(*batch, encoded); batch = next()) {
      for (std::size_t at = 0; at < encoded.size(); at += max_message_bytes) {
        connection_->put_copy_data(encoded.view().substr(at, max_message_bytes));
      }
      encoded.truncate(0);
    }
  } catch (const Error&) {
    connection_->abort_copy();
    throw;
  }
  end_copy();
  connection_->execute("COMMIT");
  return batch;
}

void PostgresWriter::end_copy() {
  try {
    connection_->end_copy();
  } catch (const ServerError& error) {
    const bool row_too_big = error.sqlstate() == "54000";
    if (!row_too_big) throw;
    throw Error(ErrorKind::data,
                "{}. Choose fewer fields with `columns:` or `exclude:`, which take globs, or set "
                "`tables: raw`",
                error.what());
  }
}

std::string begin_statement(const Connection& connection) {
  return "BEGIN ISOLATION LEVEL READ COMMITTED; " + connection.no_timeouts() +
         "SET LOCAL jit = off; "
         "SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO, YMD'; "
         "SET LOCAL IntervalStyle = postgres; SET LOCAL extra_float_digits = 3; "
         "SET LOCAL lc_monetary = 'C'; SET LOCAL xmloption = content; SET LOCAL array_nulls = on; "
         // A policy would hide old rows from DELETE, and they would stay beside the new ones.
         "SET LOCAL row_security = off";
}

void roll_back(Connection& connection) noexcept {
  try {
    if (connection.in_transaction()) connection.execute("ROLLBACK");
  } catch (const std::exception&) {
    // The connection is lost, and the server rolls back.
  }
}

}  // namespace culvert::postgres
