#include "connectors/sdk/emitter.hpp"

#include <cstdio>

#include "protocol/temporal.hpp"
#include "support/files.hpp"

namespace culvert {

void Emitter::send(const Json& message) {
  buffer_.resize(whole_bytes_);
  whole_bytes_ = buffer_.append(message.dump()).append(1, '\n').size();
  flush();
}

void Emitter::log(LogLevel level, std::string text) {
  send(LogMessage{level, std::move(text)}.to_message());
}

void Emitter::follow_warning_settings(const ConfiguredCatalog& catalog) {
  strict_ = catalog.options.strict;
  accepted_ = catalog.options.accept;
  for (const ConfiguredStream& stream : catalog.streams) {
    accepted_by_stream_[stream.id()] = stream.options.accept;
  }
}

bool Emitter::accepts(const Warning& warning) const {
  const auto own = accepted_by_stream_.find(warning.stream.value_or(StreamId()));
  return accepted_.contains(warning.code) ||
         (own != accepted_by_stream_.end() && own->second.contains(warning.code));
}

void Emitter::warn(const Warning& warning) {
  // Even an accepted partial read must not empty a table, and the orchestrator sees to that.
  if (accepts(warning) && !warning.partial_read) return;
  if (!first_warning_) first_warning_ = warning.code;
  send(warning.to_message());
}

void Emitter::require_no_warning() const {
  if (strict_ && first_warning_) throw strict_error(*first_warning_);
}

Emitter Emitter::fork(const std::atomic<bool>& stop) {
  flush();
  Emitter forked(*this);
  forked.stop_ = &stop;
  forked.records_since_checkpoint_.clear();
  return forked;
}

void Emitter::join(Emitter& forked) {
  forked.stop_ = nullptr;
  forked.flush();
  for (const auto& [stream, count] : forked.records_since_checkpoint_) {
    records_since_checkpoint_[stream] += count;
  }
  if (!stream_failure_) stream_failure_ = forked.stream_failure_;
  if (!first_warning_) first_warning_ = forked.first_warning_;
}

void Emitter::flush() {
  if (stop_ != nullptr && *stop_) throw Stopped();
  const std::lock_guard lock(*output_lock_);
  write_all(fd_, {buffer_.data(), std::exchange(whole_bytes_, 0)}, "standard output");
  buffer_.clear();
}

void Emitter::record(const StreamId& stream, const Json& data) {
  RecordWriter writer(*this, stream);
  writer.begin() += data.dump();
  writer.end();
}

void Emitter::checkpoint(const Checkpoint& checkpoint) {
  std::int64_t covered = 0;
  if (const auto stream = checkpoint.stream()) {
    covered = std::exchange(records_since_checkpoint_[*stream], 0);
  } else {
    for (auto& entry : records_since_checkpoint_) covered += std::exchange(entry.second, 0);
  }
  send(state_message(checkpoint.to_json(), covered));
}

void Emitter::checkpoint(const StreamId& stream, Json state) {
  checkpoint({.streams = {{stream, std::move(state)}}});
}

void Emitter::read_stream(const StreamId& stream, const RunOptions& run,
                          const std::function<void()>& read) {
  send(StatusTrace{stream, StreamStatus::started}.to_message());
  try {
    read();
  } catch (const Error& error) {
    const Error failure = error.within("stream '" + stream.label() + "'");
    send(ErrorTrace{failure, stream}.to_message());
    send(StatusTrace{stream, StreamStatus::incomplete}.to_message());
    if (!stream_failure_) stream_failure_ = failure;
    if (!run.continue_on_error) throw_first_stream_failure();
    return;
  }
  send(StatusTrace{stream, StreamStatus::complete}.to_message());
}

void Emitter::throw_first_stream_failure() const {
  if (stream_failure_) throw Error(*stream_failure_);
}

void Emitter::report_failure(const Error& error) noexcept {
  if (stream_failure_ && std::string_view(stream_failure_->what()) == error.what()) return;
  try {
    send(ErrorTrace{error}.to_message());
  } catch (const std::exception&) {
    std::fprintf(stderr, "%s\n", error.what());
  }
}

RecordWriter::RecordWriter(Emitter& emitter, StreamId stream)
    : emitter_(emitter),
      stream_(std::move(stream)),
      prefix_(record_prefix(stream_, epoch_millis_now())),
      count_(emitter.records_since_checkpoint_[stream_]) {}

void RecordWriter::flush() {
  emitter_.flush();
  prefix_ = record_prefix(stream_, epoch_millis_now());
}

}  // namespace culvert
