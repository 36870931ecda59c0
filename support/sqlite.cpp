#include "support/sqlite.hpp"

#include <sqlite3.h>

#include "protocol/error.hpp"

namespace culvert {
namespace {

/// Long enough for another run to finalize a large load into the same file.
constexpr int busy_timeout_millis = 10 * 60 * 1000;

std::pair<ErrorKind, std::string_view> classify(int result) {
  switch (result & 0xFF) {
    case SQLITE_CANTOPEN:
      return {ErrorKind::configuration, ". Check the path, and that its folder exists"};
    case SQLITE_NOTADB: return {ErrorKind::configuration, ". Name an SQLite file, or a new one"};
    case SQLITE_PERM:
    case SQLITE_READONLY:
      return {ErrorKind::configuration, ". Check the permissions of the file and its folder"};
    case SQLITE_CONSTRAINT:
    case SQLITE_TOOBIG: return {ErrorKind::data, ""};
    case SQLITE_BUSY: return {ErrorKind::transient, ". Close the program that holds it"};
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return {ErrorKind::system,
              ". Check the free space beside the file, and in SQLITE_TMPDIR or /var/tmp"};
    default: return {ErrorKind::system, ""};
  }
}

void call_text_function(sqlite3_context* context, int /*count*/, sqlite3_value** values) noexcept {
  if (sqlite3_value_type(values[0]) != SQLITE_TEXT) return;
  const auto function = reinterpret_cast<SqliteDatabase::TextFunction>(sqlite3_user_data(context));
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(values[0]));
  const auto size = static_cast<std::size_t>(sqlite3_value_bytes(values[0]));
  if (const SqlValue result = function({text, size})) {
    sqlite3_result_text64(context, result->data(), result->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
}

}  // namespace

void SqliteStatement::Finalize::operator()(sqlite3_stmt* statement) const {
  sqlite3_finalize(statement);
}

SqliteStatement::SqliteStatement(SqliteDatabase& database, std::string_view sql)
    : database_(&database) {
  sqlite3_stmt* statement = nullptr;
  database.check(sqlite3_prepare_v2(database.handle_.get(), sql.data(),
                                    static_cast<int>(sql.size()), &statement, nullptr));
  statement_.reset(statement);
}

void SqliteStatement::bind_null(int index) {
  database_->check(sqlite3_bind_null(statement_.get(), index));
}

void SqliteStatement::bind_integer(int index, std::int64_t value) {
  database_->check(sqlite3_bind_int64(statement_.get(), index, value));
}

void SqliteStatement::bind_real(int index, double value) {
  database_->check(sqlite3_bind_double(statement_.get(), index, value));
}

void SqliteStatement::bind_text(int index, std::string_view text) {
  // A null pointer would bind NULL.
  database_->check(sqlite3_bind_text(statement_.get(), index, text.empty() ? "" : text.data(),
                                     static_cast<int>(text.size()), SQLITE_STATIC));
}

void SqliteStatement::bind_all(const SqlRow& parameters) {
  for (std::size_t i = 0; i < parameters.size(); ++i) {
    // To SQLite "$2" is a name, numbered by where it first appears.
    const std::string name = fmt::format("${}", i + 1);
    const int index = sqlite3_bind_parameter_index(statement_.get(), name.c_str());
    if (parameters[i]) {
      bind_text(index, *parameters[i]);
    } else {
      bind_null(index);
    }
  }
}

bool SqliteStatement::step() {
  if (sqlite3_step(statement_.get()) == SQLITE_ROW) return true;
  database_->check(sqlite3_reset(statement_.get()));
  return false;
}

int SqliteStatement::column_count() const { return sqlite3_column_count(statement_.get()); }

SqliteStatement::Storage SqliteStatement::storage(int column) const {
  return static_cast<Storage>(sqlite3_column_type(statement_.get(), column));
}

std::int64_t SqliteStatement::integer(int column) const {
  return sqlite3_column_int64(statement_.get(), column);
}

double SqliteStatement::real(int column) const {
  return sqlite3_column_double(statement_.get(), column);
}

std::string_view SqliteStatement::text(int column) const {
  const auto* data = reinterpret_cast<const char*>(sqlite3_column_text(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

std::string_view SqliteStatement::blob(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(statement_.get(), column));
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(statement_.get(), column))};
}

void SqliteDatabase::Close::operator()(sqlite3* handle) const { sqlite3_close_v2(handle); }

SqliteDatabase::SqliteDatabase(std::string path, Access access) : path_(std::move(path)) {
  const int mode = access == Access::read_only ? SQLITE_OPEN_READONLY
                                               : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  // "./" keeps SQLite from reading a name such as ":memory:" or "file:x" as anything but a file.
  std::string file = path_.starts_with('/') ? path_ : "./" + path_;
  if (access == Access::memory) file = ":memory:";
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(file.c_str(), &handle, mode | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(result);
  sqlite3_busy_timeout(handle, busy_timeout_millis);
  // Otherwise a quoted name that matches no column is read as a string.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
}

std::int64_t SqliteDatabase::execute(std::string_view sql, const SqlRow& parameters) {
  query(sql, parameters);
  return sqlite3_changes64(handle_.get());
}

std::vector<SqlRow> SqliteDatabase::query(std::string_view sql, const SqlRow& parameters) {
  SqliteStatement statement(*this, sql);
  statement.bind_all(parameters);
  std::vector<SqlRow> rows;
  while (statement.step()) {
    SqlRow& row = rows.emplace_back();
    for (int column = 0; column < statement.column_count(); ++column) {
      const bool null = statement.storage(column) == SqliteStatement::Storage::null;
      row.push_back(null ? SqlValue() : SqlValue(statement.text(column)));
    }
  }
  return rows;
}

bool SqliteDatabase::in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

void SqliteDatabase::define_function(const char* name, TextFunction function) {
  check(sqlite3_create_function(handle_.get(), name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                reinterpret_cast<void*>(function), call_text_function, nullptr,
                                nullptr));
}

void SqliteDatabase::check(int result) const {
  if (result == SQLITE_OK) return;
  const auto [kind, remedy] = classify(result);
  throw Error(kind, "{}: {}{}", path_, sqlite3_errmsg(handle_.get()), remedy);
}

}  // namespace culvert
