#include "connectors/postgres/destination/postgres_writer.hpp"

namespace culvert::postgres {
namespace {

/// libpq copies what it is given, so a huge record goes in pieces.
constexpr std::size_t max_message_bytes = std::size_t{1} << 20;

/// Staging need not wait for the disk: the final commit does, for all of the log before it.
constexpr std::string_view asynchronous = "; SET LOCAL synchronous_commit = off; ";

}  // namespace

void PostgresWriter::create(const StagingTable& table) {
  connection_->execute(
      fmt::format("{0}{1}CREATE {2}TABLE {3} ({4}); COMMENT ON TABLE {3} IS {5}; COMMIT",
                  begin_statement(*connection_), asynchronous, table.adoptable ? "" : "UNLOGGED ",
                  dialect_.staging_table(table.name), dialect_.column_definitions(table.columns),
                  connection_->quote_literal(mark_)));
}

void PostgresWriter::load(const StagingTable& table, const NextBatch& next) {
  std::unique_ptr<CopyFormat> format = binary_format(table.columns);
  if (!format) format = text_format(table.columns);
  try {
    connection_->execute(fmt::format("{}{}COPY {} FROM STDIN (FORMAT {})",
                                     begin_statement(*connection_), asynchronous,
                                     dialect_.staging_table(table.name), format->name()));
    send_rows(*format, next);
    end_copy();
    connection_->execute("COMMIT");
  } catch (const Error&) {
    roll_back(*connection_);
    throw;
  }
}

void PostgresWriter::send_rows(CopyFormat& format, const NextBatch& next) {
  ByteBuffer encoded;
  encoded.append(format.header());
  try {
    while (const RowBatch* batch = next()) {
      format.encode(*batch, encoded);
      for (std::size_t at = 0; at < encoded.size(); at += max_message_bytes) {
        connection_->put_copy_data(encoded.view().substr(at, max_message_bytes));
      }
      encoded.truncate(0);
    }
  } catch (const Error&) {
    connection_->abort_copy();
    throw;
  }
}

void PostgresWriter::end_copy() {
  try {
    connection_->end_copy();
  } catch (const ServerError& error) {
    const bool row_too_big = error.sqlstate() == "54000";
    if (!row_too_big) throw;
    throw Error(ErrorKind::data,
                "{}. Choose fewer fields with `columns:` or `exclude:`, or set `tables: raw`",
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
