#include "connectors/shared/load/intake.hpp"

#include <algorithm>
#include <utility>

namespace culvert {
namespace {

/// No RECORD is shorter, so the size of some lines says how many ids they may need.
constexpr std::size_t min_record_bytes = 32;

}  // namespace

class Intake::Worker {
 public:
  explicit Worker(Context context) : context_(context), streams_(context.plans.size()) {}

  std::vector<Stretch> read(std::string_view lines, RecordIds ids) {
    std::vector<Stretch> stretches;
    while (!lines.empty()) {
      const std::string_view line = lines.substr(0, lines.find('\n'));
      lines.remove_prefix(std::min(line.size() + 1, lines.size()));
      if (is_known_record(line)) {
        add_record(ids.next());
      } else {
        stretches.push_back({take_rows(), std::string(line)});
      }
    }
    stretches.push_back({take_rows()});
    return stretches;
  }

 private:
  struct Stream {
    std::unique_ptr<Normalizer> normalizer;
    std::optional<Error> failure;
  };

  bool is_known_record(std::string_view line) {
    try {
      if (scanner_.scan(line) != MessageType::record) return false;
    } catch (const Error&) {
      return false;
    }
    if (!scanner_.record().belongs_to(id_)) {
      index_ = context_.input.index_of(id_ = scanner_.record().stream_id());
    }
    return index_.has_value();
  }

  void add_record(std::string_view ab_id) {
    auto& [normalizer, failure] = streams_[*index_];
    if (failure) return;
    if (!normalizer) {
      const LoadPlan& plan = context_.plans[*index_];
      normalizer = std::make_unique<Normalizer>(plan.after.tables, plan.settings(),
                                                context_.database, context_.run_millis);
    }
    if (!normalizer->has_rows()) touched_.push_back(*index_);
    try {
      normalizer->add(scanner_.record(), ab_id);
    } catch (const Error& error) {
      failure = error;
      normalizer.reset();
    }
  }

  std::vector<Stretch::Stream> take_rows() {
    std::vector<Stretch::Stream> result;
    for (const std::size_t index : std::exchange(touched_, {})) {
      const auto& [normalizer, failure] = streams_[index];
      result.push_back({index, failure ? Normalizer::Rows() : normalizer->take_rows(), failure});
    }
    return result;
  }

  Context context_;
  EnvelopeScanner scanner_;
  std::vector<Stream> streams_;
  std::vector<std::size_t> touched_;  ///< The streams of the stretch at hand.
  // Of the last record.
  StreamId id_;
  std::optional<std::size_t> index_;
};

Intake::Intake(Context context, RecordIds& ids, std::size_t jobs)
    : input_(context.input), ids_(ids) {
  while (workers_.size() < jobs) workers_.push_back(std::make_unique<Worker>(context));
}

Intake::~Intake() = default;

std::optional<std::vector<Stretch>> Intake::next() {
  // A checkpoint that has come must not wait for a source that has gone quiet.
  while (!ended_ &&
         (results_.empty() || (results_.size() < workers_.size() && input_.has_input()))) {
    const std::optional<std::string_view> lines = input_.next_lines();
    ended_ = !lines;
    if (lines && !lines->empty()) start(*lines);
  }
  if (results_.empty()) return std::nullopt;
  auto oldest = std::move(results_.front());
  results_.pop_front();
  return oldest.get();
}

void Intake::start(std::string_view lines) {
  Worker* const worker = workers_[started_++ % workers_.size()].get();
  RecordIds ids = ids_.take(lines.size() / min_record_bytes);
  // A lone worker is done before the next read, so it needs neither a thread nor a copy.
  results_.push_back(workers_.size() == 1 ? std::async(std::launch::deferred, &Worker::read, worker,
                                                       lines, std::move(ids))
                                          : std::async(std::launch::async, &Worker::read, worker,
                                                       std::string(lines), std::move(ids)));
}

}  // namespace culvert
