#pragma once

#include <chrono>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <optional>
#include <string>
#include <thread>

#include "connectors/postgres/connection.hpp"

namespace culvert::postgres {

/// Watches one connection's statements from a thread of its own. If one lasts, it asks the server
/// over a second, short connection whether it waits for a lock. It then says who holds that, and
/// cancels the statement at the limit.
class LockWatch {
 public:
  /// `process` is the server's process of the connection. Any thread may call `cancel`.
  LockWatch(Server server, int process, std::function<void()> cancel);
  LockWatch(const LockWatch&) = delete;
  LockWatch& operator=(const LockWatch&) = delete;
  ~LockWatch();

  void start(const std::string& sql);
  /// Returns the error to report if the statement was cancelled.
  std::optional<Error> stop();

 private:
  using Clock = std::chrono::steady_clock;

  struct Statement {
    std::string start_of_sql;
    Clock::time_point unblocked_at;  ///< When it began, or was last seen at work.
    Clock::time_point next_look;
  };

  struct Holder {
    std::string description;
    std::string sql_to_end;
  };

  void run();
  /// Empty if the statement is not waiting, or the server cannot be asked.
  std::optional<Holder> find_holder(const std::string& start_of_sql) const;
  void react(const std::optional<Holder>& holder);

  Server server_;
  int process_;
  std::function<void()> cancel_;
  std::mutex mutex_;
  std::condition_variable ending_;
  bool ended_ = false;
  std::int64_t statements_ = 0;
  std::optional<Statement> statement_;
  std::string announced_;
  std::optional<Error> failure_;
  std::thread thread_;
};

}  // namespace culvert::postgres
