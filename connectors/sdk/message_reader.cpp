#include "connectors/sdk/message_reader.hpp"

#include <poll.h>

#include "protocol/messages.hpp"
#include "support/files.hpp"

namespace culvert {

MessageReader::MessageReader(int fd, const ConfiguredCatalog& catalog, bool complete_on_eof)
    : fd_(fd),
      catalog_(catalog),
      complete_on_eof_(complete_on_eof),
      completed_(catalog.streams.size()) {
  for (const ConfiguredStream& stream : catalog.streams) {
    indexes_.emplace(stream.id(), indexes_.size());
  }
}

MessageReader::Event MessageReader::next() {
  while (const auto line = next_line()) {
    if (const auto event = take(*line)) return *event;
  }
  return Event::end;
}

std::optional<MessageReader::Event> MessageReader::take(std::string_view line) {
  const MessageType type = scanner_.scan(line);
  if (type == MessageType::record) {
    if (indexes_.empty() || !record().belongs_to(catalog_.streams[stream_index_].id())) {
      select_stream(record().stream_id());
    }
    return Event::record;
  }
  if (type != MessageType::state && type != MessageType::trace) return std::nullopt;
  message_ = Json::parse(line);
  if (type == MessageType::state) return Event::state;
  return read_trace() ? std::optional(Event::truncation) : std::nullopt;
}

std::optional<std::string_view> MessageReader::next_line() {
  while (!ended_) {
    if (const auto line = lines_.next_line()) return line;
    read_more();
    if (ended_) return lines_.take_unfinished();
  }
  return std::nullopt;
}

std::optional<std::string_view> MessageReader::next_lines() {
  if (ended_) return std::nullopt;
  read_more();
  return ended_ ? lines_.take_unfinished() : lines_.next_lines();
}

bool MessageReader::has_input() const {
  pollfd input{.fd = fd_, .events = POLLIN};
  return ::poll(&input, 1, 0) > 0;
}

void MessageReader::read_more() {
  const std::size_t count = read_some(fd_, lines_.space(), "standard input");
  lines_.filled(count);
  ended_ = count == 0;
}

std::optional<std::size_t> MessageReader::index_of(const StreamId& stream) const {
  if (const auto found = indexes_.find(stream); found != indexes_.end()) return found->second;
  // Some sources and orchestrators leave the namespace out; the name serves if it is unique.
  std::optional<std::size_t> index;
  for (auto entry = indexes_.lower_bound(stream);
       stream.space.empty() && entry != indexes_.end() && entry->first.name == stream.name;
       ++entry) {
    if (index) return std::nullopt;
    index = entry->second;
  }
  return index;
}

void MessageReader::select_stream(const StreamId& stream) {
  const auto index = index_of(stream);
  if (!index) {
    throw Error(ErrorKind::protocol, "a record came for stream '{}', which is not in the catalog",
                stream.label());
  }
  stream_index_ = *index;
}

bool MessageReader::read_trace() {
  if (const auto truncation = Truncation::from_message(message_)) {
    select_stream(truncation->stream);
    return true;
  }
  // In a bare pipe no orchestrator stands between us and the source's failure.
  if (const auto trace = ErrorTrace::from_message(message_)) {
    throw trace->error.within("the source failed");
  }
  const auto trace = StatusTrace::from_message(message_);
  const auto index = trace ? index_of(trace->stream) : std::nullopt;
  if (index && trace->status >= StreamStatus::complete) {
    completed_[*index] =
        completed_[*index].value_or(true) && trace->status == StreamStatus::complete;
  }
  return false;
}

bool MessageReader::completed(std::size_t stream_index) const {
  return completed_[stream_index].value_or(ended_ && complete_on_eof_);
}

void MessageReader::require_completion() const {
  for (std::size_t i = 0; i < completed_.size() && !catalog_.options.continue_on_error; ++i) {
    if (completed(i)) continue;
    throw Error(ErrorKind::system,
                "the input ended before stream '{}' was COMPLETE, so nothing more was written. For "
                "a source that sends no stream status, pass --complete-on-eof",
                catalog_.streams[i].id().label());
  }
}

Json state_echo(Json message, std::int64_t record_count) {
  message.at("state")
      .at("destinationStats")
      .set("recordCount", Json::number(fmt::format("{}.0", record_count)));
  return message;
}

}  // namespace culvert
