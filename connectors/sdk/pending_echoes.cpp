#include "connectors/sdk/pending_echoes.hpp"

#include "connectors/sdk/message_reader.hpp"

namespace culvert {
namespace {

/// Past this, a state takes the place of the one before it. An echo confirms all earlier states, so
/// nothing is lost, and a source that checkpoints every record cannot fill the memory.
constexpr std::size_t max_pending_bytes = std::size_t{4} << 20;

}  // namespace

void PendingEchoes::add(const Json& message, std::optional<std::size_t> stream, bool covers_all) {
  Entry entry{message.dump()};
  if (stream) entry.records = std::exchange(records_[*stream], 0);
  if (covers_all) {
    for (std::int64_t& count : records_) entry.records += std::exchange(count, 0);
  }
  std::vector<Entry>& queue = entries_[stream];
  if (bytes_ > max_pending_bytes && !queue.empty()) {
    entry.records += queue.back().records;
    bytes_ -= queue.back().message.size();
    queue.pop_back();
  }
  bytes_ += entry.message.size();
  queue.push_back(std::move(entry));
}

void PendingEchoes::release(std::optional<std::size_t> stream, Emitter& out) {
  for (const Entry& entry : std::exchange(entries_[stream], {})) {
    bytes_ -= entry.message.size();
    out.send(state_echo(Json::parse(entry.message), entry.records));
  }
}

}  // namespace culvert
