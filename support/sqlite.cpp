#include "support/sqlite.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <sqlite3.h>

#include "protocol/error.hpp"
#include "support/digest.hpp"

namespace culvert {
namespace {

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
    case SQLITE_BUSY:
      return {ErrorKind::system,
              ". Close the program that holds it, or raise the connector's `lock_timeout`"};
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return {ErrorKind::system,
              ". Check the free space beside the file, and in SQLITE_TMPDIR or /var/tmp"};
    default: return {ErrorKind::system, ""};
  }
}

void call_text_function(sqlite3_context* context, int /*count*/, sqlite3_value** values) noexcept {
  const int type = sqlite3_value_type(values[0]);
  if (type != SQLITE_TEXT && type != SQLITE_BLOB) return;
  const auto function = reinterpret_cast<SqliteDatabase::TextFunction>(sqlite3_user_data(context));
  const auto* text = static_cast<const char*>(type == SQLITE_TEXT ? sqlite3_value_text(values[0])
                                                                  : sqlite3_value_blob(values[0]));
  const auto size = static_cast<std::size_t>(sqlite3_value_bytes(values[0]));
  if (const SqlValue result = function({text, size})) {
    sqlite3_result_text64(context, result->data(), result->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  }
}

/// SQLite's own text of a double has too few digits, or too many.
void append_exact(std::string& out, sqlite3_value* value) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_INTEGER) {
    const fmt::format_int digits(sqlite3_value_int64(value));
    out.append(digits.data(), digits.size());
  } else if (type == SQLITE_FLOAT) {
    fmt::format_to(std::back_inserter(out), "{}", sqlite3_value_double(value));
  } else {
    const auto* const bytes = static_cast<const char*>(sqlite3_value_blob(value));
    out.append(bytes, bytes + sqlite3_value_bytes(value));
  }
}

void call_exact_text(sqlite3_context* context, int /*count*/, sqlite3_value** values) noexcept {
  if (sqlite3_value_type(values[0]) == SQLITE_NULL) return;
  std::string text;
  append_exact(text, values[0]);
  sqlite3_result_text64(context, text.data(), text.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
}

void call_digest(sqlite3_context* context, int count, sqlite3_value** values) noexcept {
  thread_local std::string text;
  text.clear();
  for (sqlite3_value* value : std::span(values, static_cast<std::size_t>(count))) {
    const std::size_t start = text.size();
    const bool is_null = sqlite3_value_type(value) == SQLITE_NULL;
    if (!is_null) append_exact(text, value);
    // With its length after each value, no two lists of values give the same text.
    const auto length = static_cast<std::uint32_t>(is_null ? 0 : text.size() - start + 1);
    text.append(reinterpret_cast<const char*>(&length), sizeof length);
  }
  const std::string digest = md5_hex(text);
  sqlite3_result_text64(context, digest.data(), digest.size(), SQLITE_TRANSIENT, SQLITE_UTF8);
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

void SqliteStatement::bind_blob(int index, std::string_view bytes) {
  database_->check(sqlite3_bind_blob(statement_.get(), index, bytes.empty() ? "" : bytes.data(),
                                     static_cast<int>(bytes.size()), SQLITE_STATIC));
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
  const bool has_row = sqlite3_step(statement_.get()) == SQLITE_ROW;
  if (const auto* collation = std::exchange(database_->needed_collation_, nullptr)) {
    throw Error(ErrorKind::configuration,
                "{}: its rows depend on the collation {}, which only the file's own program has. "
                "Read the tables behind it",
                database_->path_, collation->name);
  }
  if (has_row) return true;
  database_->check(sqlite3_reset(statement_.get()));
  return false;
}

std::string SqliteStatement::column_name(int column) const {
  return sqlite3_column_name(statement_.get(), column);
}

std::string SqliteStatement::declared_type(int column) const {
  const char* const type = sqlite3_column_decltype(statement_.get(), column);
  return type != nullptr ? type : "";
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

SqliteDatabase::SqliteDatabase(std::string path, Access access, LockWait wait)
    : path_(std::move(path)), wait_(std::move(wait)) {
  const int mode = access == Access::read_only ? SQLITE_OPEN_READONLY
                                               : SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE;
  // "./" keeps SQLite from reading a name such as ":memory:" or "file:x" as anything but a file.
  std::string file = path_.starts_with('/') ? path_ : "./" + path_;
  if (access == Access::memory) file = ":memory:";
  sqlite3* handle = nullptr;
  const int result = sqlite3_open_v2(file.c_str(), &handle, mode | SQLITE_OPEN_NOMUTEX, nullptr);
  handle_.reset(handle);
  check(result);
  sqlite3_busy_handler(
      handle,
      [](void* self, int calls) {
        return static_cast<SqliteDatabase*>(self)->keep_waiting(calls) ? 1 : 0;
      },
      this);
  // With this on, a quoted name that matches no column is a string. Some programs' views rely on
  // it.
  sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, access == Access::read_only ? 1 : 0, nullptr);
  if (access != Access::read_only) return;
  sqlite3_collation_needed(handle, this, [](void* self, sqlite3*, int, const char* name) {
    static_cast<SqliteDatabase*>(self)->stand_in_for_collation(name);
  });
}

void SqliteDatabase::require_known_names(std::string_view sql) {
  int was_allowed = 0;
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_DQS_DML, -1, &was_allowed);
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
  std::optional<Error> failure;
  try {
    const SqliteStatement compiled(*this, sql);
  } catch (const Error& error) {
    failure = error;
  }
  sqlite3_db_config(handle_.get(), SQLITE_DBCONFIG_DQS_DML, was_allowed, nullptr);
  if (failure) throw Error(*failure);
}

bool SqliteDatabase::keep_waiting(int earlier_calls) {
  const auto now = std::chrono::steady_clock::now();
  if (earlier_calls == 0) waiting_since_ = now;
  if (now - waiting_since_ >= wait_.limit) return false;
  const bool is_long = now - waiting_since_ >= LockWait::notice_after;
  if (is_long && !told_of_wait_) {
    wait_.on_wait(fmt::format("another process has locked {}; waiting for up to {}", path_,
                              wait_.limit_text()));
  }
  told_of_wait_ = is_long;
  constexpr int longest_pause_millis = 50;
  sqlite3_sleep(std::min(1 + earlier_calls, longest_pause_millis));
  return true;
}

/// SQLite wants every collation of a table before it reads it, although a scan compares nothing. A
/// query that does compare could give wrong rows, so step() then fails.
void SqliteDatabase::stand_in_for_collation(const char* name) {
  sqlite3_create_collation(handle_.get(), name, SQLITE_UTF8,
                           &missing_collations_.emplace_back(MissingCollation{this, name}),
                           [](void* data, int, const void*, int, const void*) {
                             const auto* collation = static_cast<const MissingCollation*>(data);
                             collation->database->needed_collation_ = collation;
                             return 0;
                           });
}

std::int64_t SqliteDatabase::execute(std::string_view sql, const SqlRow& parameters) {
  query(sql, parameters);
  return sqlite3_changes64(handle_.get());
}

std::vector<SqlRow> SqliteDatabase::query(std::string_view sql, const SqlRow& parameters) {
  return collect_rows([&](const RowVisitor& visit) { scan(sql, parameters, visit); });
}

void SqliteDatabase::scan(std::string_view sql, const SqlRow& parameters, const RowVisitor& visit) {
  SqliteStatement statement(*this, sql);
  statement.bind_all(parameters);
  while (statement.step()) {
    SqlRow row;
    for (int column = 0; column < statement.column_count(); ++column) {
      const bool null = statement.storage(column) == SqliteStatement::Storage::null;
      row.push_back(null ? SqlValue() : SqlValue(statement.text(column)));
    }
    visit(row);
  }
}

bool SqliteDatabase::in_transaction() const { return sqlite3_get_autocommit(handle_.get()) == 0; }

void SqliteDatabase::define_function(const char* name, TextFunction function) {
  check(sqlite3_create_function(handle_.get(), name, 1, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                reinterpret_cast<void*>(function), call_text_function, nullptr,
                                nullptr));
}

void SqliteDatabase::define_exact_functions() {
  constexpr int flags = SQLITE_UTF8 | SQLITE_DETERMINISTIC;
  check(sqlite3_create_function(handle_.get(), "exact_text", 1, flags, nullptr, call_exact_text,
                                nullptr, nullptr));
  check(sqlite3_create_function(handle_.get(), "digest", -1, flags, nullptr, call_digest, nullptr,
                                nullptr));
}

void SqliteDatabase::check(int result) const {
  if (result == SQLITE_OK) return;
  const auto [kind, remedy] = classify(result);
  throw Error(kind, "{}: {}{}", path_, sqlite3_errmsg(handle_.get()), remedy);
}

}  // namespace culvert
