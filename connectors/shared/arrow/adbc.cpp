#include "connectors/shared/arrow/adbc.hpp"

namespace culvert::adbc {
namespace {

/// An empty handle, which `release` frees once the driver has filled it.
template <typename Handle, typename Release>
std::shared_ptr<Handle> new_handle(Release release) {
  return {new Handle{}, [release](Handle* handle) {
            arrow_c::Owned<AdbcError> ignored;
            if (handle->private_data != nullptr) release(handle, &ignored.value);
            delete handle;
          }};
}

}  // namespace

template <typename Function, typename... Arguments>
void Database::call(Function function, Arguments... arguments) const {
  arrow_c::Owned<AdbcError> error;
  if (function(arguments..., &error.value) == ADBC_STATUS_OK) return;
  throw explain_(error.value.message != nullptr ? error.value.message
                                                : "the driver gave no reason");
}

Database::Database(AdbcDriverInitFunc init, const Options& options, Explain explain)
    : explain_(explain), driver_(std::make_shared<AdbcDriver>()) {
  call(init, ADBC_VERSION_1_0_0, driver_.get());
  database_ = new_handle<AdbcDatabase>(driver_->DatabaseRelease);
  call(driver_->DatabaseNew, database_.get());
  for (const auto& [name, value] : options)
    call(driver_->DatabaseSetOption, database_.get(), name.c_str(), value.c_str());
  call(driver_->DatabaseInit, database_.get());
}

Connection::Connection(Database database)
    : database_(std::move(database)),
      connection_(new_handle<AdbcConnection>(database_.driver_->ConnectionRelease)) {
  database_.call(database_.driver_->ConnectionNew, connection_.get());
  database_.call(database_.driver_->ConnectionInit, connection_.get(), database_.database_.get());
}

std::shared_ptr<AdbcStatement> Connection::new_statement() {
  auto statement = new_handle<AdbcStatement>(database_.driver_->StatementRelease);
  database_.call(database_.driver_->StatementNew, connection_.get(), statement.get());
  return statement;
}

std::int64_t Connection::run(const std::string& sql, const SqlRow& parameters,
                             const std::function<void(ArrowArrayStream&)>& read) {
  RowBatch row;
  for (const SqlValue& value : parameters) value ? row.add_text(*value) : row.add_null();
  row.end_row();
  const RowBatch* unread = &row;
  const NextBatch next = [&] { return std::exchange(unread, nullptr); };
  std::vector<Column> columns;
  while (columns.size() < parameters.size())
    columns.push_back({std::to_string(columns.size() + 1)});
  arrow_c::BatchStream bound(columns, next);

  const AdbcDriver& driver = *database_.driver_;
  const auto statement = new_statement();
  database_.call(driver.StatementSetSqlQuery, statement.get(), sql.c_str());
  if (!parameters.empty()) database_.call(driver.StatementBindStream, statement.get(), bound.get());
  arrow_c::Owned<ArrowArrayStream> result;
  std::int64_t changed = 0;
  database_.call(driver.StatementExecuteQuery, statement.get(), read ? &result.value : nullptr,
                 &changed);
  if (read) read(result.value);
  return changed;
}

std::int64_t Connection::execute(const std::string& sql, const SqlRow& parameters) {
  return run(sql, parameters, {});
}

std::vector<SqlRow> Connection::query(const std::string& sql, const SqlRow& parameters) {
  return collect_rows([&](const RowVisitor& visit) { scan(sql, parameters, visit); });
}

void Connection::scan(const std::string& sql, const SqlRow& parameters, const RowVisitor& visit) {
  run(sql, parameters, [&](ArrowArrayStream& result) { arrow_c::read_rows(result, visit); });
}

void Connection::ingest(const std::string& catalog, const StagingTable& table,
                        const NextBatch& next) {
  arrow_c::BatchStream rows(table.columns, next);
  const AdbcDriver& driver = *database_.driver_;
  const auto statement = new_statement();
  const Options options{{ADBC_INGEST_OPTION_MODE, ADBC_INGEST_OPTION_MODE_APPEND},
                        {ADBC_INGEST_OPTION_TARGET_CATALOG, catalog},
                        {ADBC_INGEST_OPTION_TARGET_DB_SCHEMA, table.name.schema},
                        {ADBC_INGEST_OPTION_TARGET_TABLE, table.name.name}};
  for (const auto& [name, value] : options)
    database_.call(driver.StatementSetOption, statement.get(), name.c_str(), value.c_str());
  database_.call(driver.StatementBindStream, statement.get(), rows.get());
  try {
    database_.call(driver.StatementExecuteQuery, statement.get(), nullptr, nullptr);
  } catch (const Error&) {
    rows.rethrow();
    throw;
  }
  // A driver may take a failed stream for a finished one.
  rows.rethrow();
}

}  // namespace culvert::adbc
