#include "connectors/postgres/lock_watch.hpp"

#include <algorithm>
#include <utility>

namespace culvert::postgres {
namespace {

using namespace std::chrono_literals;

constexpr auto tick = 100ms;
/// Each look costs the server a connection.
constexpr auto look_interval = 5s;
constexpr std::size_t compared_sql_bytes = 500;

}  // namespace

LockWatch::LockWatch(Server server, int process, std::function<void()> cancel)
    : server_(std::move(server)),
      process_(process),
      cancel_(std::move(cancel)),
      thread_([this] { run(); }) {}

LockWatch::~LockWatch() {
  {
    const std::lock_guard lock(mutex_);
    ended_ = true;
  }
  ending_.notify_all();
  thread_.join();
}

void LockWatch::start(const std::string& sql) {
  const std::lock_guard lock(mutex_);
  const Clock::time_point now = Clock::now();
  ++statements_;
  statement_ = {std::string(utf8_prefix(sql, compared_sql_bytes)), now,
                now + std::min(LockWait::notice_after, server_.wait.limit)};
}

std::optional<Error> LockWatch::stop() {
  const std::lock_guard lock(mutex_);
  statement_.reset();
  return std::exchange(failure_, std::nullopt);
}

void LockWatch::run() {
  std::unique_lock lock(mutex_);
  while (!ending_.wait_for(lock, tick, [&] { return ended_; })) {
    if (!statement_ || Clock::now() < statement_->next_look) continue;
    const std::int64_t number = statements_;
    const std::string sql = statement_->start_of_sql;
    lock.unlock();
    const std::optional<Holder> holder = find_holder(sql);
    lock.lock();
    if (statement_ && statements_ == number) react(holder);
  }
}

std::optional<LockWatch::Holder> LockWatch::find_holder(const std::string& start_of_sql) const {
  try {
    // A pooler hides which of the server's processes is ours, so there the statement tells. It
    // shows only to the role that logged in. A prepared transaction has the process 0.
    Connection watch({server_.url, {0ms}}, "watch");
    watch.execute("BEGIN; SET LOCAL ROLE NONE");
    const std::vector<SqlRow> rows = watch.query(R"(
        SELECT blocker, concat_ws(', ', nullif(holder.application_name, ''), holder.usename, holder.state),
               (SELECT quote_literal(gid) FROM pg_prepared_xacts
                WHERE database = current_database() ORDER BY prepared LIMIT 1)
        FROM pg_stat_activity waiter, unnest(pg_blocking_pids(waiter.pid)) blocker
             LEFT JOIN pg_stat_activity holder ON holder.pid = blocker
        WHERE waiter.pid = $1 OR $1 = 0 AND waiter.wait_event_type = 'Lock'
              AND waiter.datname = current_database() AND starts_with(waiter.query, $2)
        ORDER BY holder.xact_start LIMIT 1)",
                                                 {std::to_string(process_), start_of_sql});
    watch.execute("ROLLBACK");
    if (rows.empty()) return std::nullopt;
    const SqlRow& row = rows[0];
    if (row[0] == "0") {
      return Holder{"a prepared transaction (see pg_prepared_xacts)",
                    fmt::format("ROLLBACK PREPARED {};", row[2].value_or("'NAME'"))};
    }
    return Holder{fmt::format("PostgreSQL's process {} ({})", *row[0], *row[1]),
                  fmt::format("SELECT pg_terminate_backend({});", *row[0])};
  } catch (const Error&) {
    return std::nullopt;  // The connection's `idle_timeout` still bounds the wait.
  }
}

void LockWatch::react(const std::optional<Holder>& holder) {
  const Clock::time_point now = Clock::now();
  if (!holder) statement_->unblocked_at = now;
  const Clock::time_point deadline = statement_->unblocked_at + server_.wait.limit;
  statement_->next_look =
      now < deadline ? std::min(now + look_interval, deadline) : now + look_interval;
  if (!holder) return;
  if (now >= deadline) {
    failure_ = Error(ErrorKind::system,
                     "waited {} for {}, which holds a lock or an open transaction. Wait for it to "
                     "end, raise the connector's `lock_timeout`, or if it is abandoned run: {}",
                     server_.wait.limit_text(), holder->description, holder->sql_to_end);
    cancel_();
  } else if (std::exchange(announced_, holder->sql_to_end) != holder->sql_to_end) {
    server_.wait.on_wait(fmt::format("waiting for up to {} for a lock that {} holds",
                                     server_.wait.limit_text(), holder->description));
  }
}

}  // namespace culvert::postgres
