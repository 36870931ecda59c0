#pragma once

#include <deque>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "connectors/sdk/message_reader.hpp"
#include "connectors/shared/load/load_plan.hpp"
#include "connectors/shared/normalize/normalizer.hpp"
#include "connectors/shared/normalize/record_ids.hpp"

namespace culvert {

/// Some records in a row, and the line that follows them.
struct Stretch {
  struct Stream {
    std::size_t index = 0;
    Normalizer::Rows rows;
    std::optional<Error> failure;  ///< In place of the rows, if a record did not fit.
  };

  std::vector<Stream> streams;
  /// For MessageReader::take(). It is no record, or one that the reader will refuse. May be empty.
  std::string line;
};

/// Reads the input and makes rows of its records. With several jobs, each piece of the input goes
/// to another thread. The stretches and the records' ids keep the order of the input all the same.
class Intake {
 public:
  struct Context {
    MessageReader& input;
    const std::vector<LoadPlan>& plans;
    const DatabaseTraits& database;
    std::int64_t run_millis;
  };

  Intake(Context context, RecordIds& ids, std::size_t jobs);
  ~Intake();

  /// Empty at the end of the input.
  std::optional<std::vector<Stretch>> next();

 private:
  class Worker;

  void start(std::string_view lines);

  MessageReader& input_;
  RecordIds& ids_;
  std::vector<std::unique_ptr<Worker>> workers_;
  std::size_t started_ = 0;
  bool ended_ = false;
  std::deque<std::future<std::vector<Stretch>>> results_;  ///< At most one for each worker.
};

}  // namespace culvert
