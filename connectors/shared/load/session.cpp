#include "connectors/shared/load/session.hpp"

#include "protocol/decimal.hpp"
#include "protocol/error.hpp"

namespace culvert {

void Transaction::commit() {
  try {
    session_.commit();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::commit_unknown) throw;
    throw Error(ErrorKind::transient, "{}", error.what());
  }
}

void run_ddl(Session& session, const std::function<void()>& steps) {
  if (!session.dialect().sql_traits().transactional_ddl) return steps();
  Transaction transaction(session);
  steps();
  transaction.commit();
}

std::int64_t query_count(Session& session, const std::string& sql) {
  return parse_integer(session.query(sql, {}).at(0).at(0).value_or("")).value_or(0);
}

bool has_rows(Session& session, const TableName& table) {
  return !session.query("SELECT 1 FROM " + session.dialect().table(table) + " LIMIT 1", {}).empty();
}

}  // namespace culvert
