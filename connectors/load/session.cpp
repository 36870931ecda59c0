#include "connectors/load/session.hpp"

#include <algorithm>
#include <chrono>
#include <thread>

namespace culvert {

void Transaction::commit() {
  try {
    session_.commit();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::commit_unknown) throw;
    throw Error(ErrorKind::transient, "{}", error.what());
  }
}

Savepoint::Savepoint(Session& session, bool wanted) : session_(session), open_(wanted) {
  if (open_) session_.execute("SAVEPOINT step", {});
}

Savepoint::~Savepoint() {
  if (!open_) return;
  try {
    session_.execute("ROLLBACK TO step", {});
    keep();
  } catch (const std::exception&) {
    // Half a step must never be committed.
    session_.rollback();
  }
}

void Savepoint::keep() {
  if (open_) session_.execute("RELEASE step", {});
  open_ = false;
}

Error locked_error(const TableName& target, std::string_view holder) {
  return {ErrorKind::locked, "table '{}' is held by {}. Wait for that run to end", target.label(),
          holder};
}

bool keep_trying(const std::function<bool()>& attempt) {
  constexpr int attempts = 10;
  for (int i = 1; i < attempts; ++i) {
    if (attempt()) return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return attempt();
}

bool has_rows(Session& session, const TableName& table) {
  return !session.query("SELECT 1 FROM " + session.dialect().table(table) + " LIMIT 1", {}).empty();
}

bool has_values(Session& session, const TableName& table, const std::string& column) {
  return std::ranges::count(session.describe(table).columns, column) > 0 &&
         !session
              .query(fmt::format("SELECT 1 FROM {} WHERE {} IS NOT NULL LIMIT 1",
                                 session.dialect().table(table), quote_identifier(column)),
                     {})
              .empty();
}

std::string home_schema(const Session& session) {
  const std::string schema = session.configured_schema();
  return schema.empty() ? session.dialect().traits().default_schema : schema;
}

}  // namespace culvert
