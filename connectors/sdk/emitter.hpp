#pragma once

#include <atomic>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>

#include "protocol/catalog.hpp"
#include "protocol/error.hpp"
#include "protocol/json.hpp"
#include "protocol/messages.hpp"
#include "protocol/state.hpp"

namespace culvert {

/// A connector's output. Records are buffered; any other message is written at once. For one
/// thread at a time.
class Emitter {
 public:
  explicit Emitter(int fd) : fd_(fd) {}

  void send(const Json& message);
  void log(LogLevel level, std::string text);
  void flush();

  /// Sends the warning, unless the user accepts it.
  void warn(const Warning& warning);
  bool accepts(const Warning& warning) const;
  /// A destination calls this before it commits. It throws if the run is strict and has warned.
  void require_no_warning() const;

  /// One record. RecordWriter is faster.
  void record(const StreamId& stream, const Json& data);
  /// A STATE, with the count of the records that it newly covers.
  void checkpoint(const Checkpoint& checkpoint);
  void checkpoint(const StreamId& stream, Json state);

  /// Runs `read` between STARTED and COMPLETE. An Error from it marks the stream INCOMPLETE and
  /// ends the run, unless the run continues on errors: then it ends after the last stream.
  void read_stream(const StreamId& stream, const RunOptions& run,
                   const std::function<void()>& read);

  /// An emitter for another thread, which writes whole lines to the same output. Once `stop` is
  /// set, it throws Stopped in place of writing.
  Emitter fork(const std::atomic<bool>& stop);
  struct Stopped {};
  /// Once that thread is done: writes what is left, and counts its records and failures as our own.
  void join(Emitter& forked);

  /// For run_connector().
  void follow_warning_settings(const ConfiguredCatalog& catalog);
  void throw_first_stream_failure() const;
  void report_failure(const Error& error) noexcept;

 private:
  friend class RecordWriter;

  /// One write per this many bytes keeps system calls cheap and the data in cache.
  static constexpr std::size_t flush_bytes = std::size_t{256} << 10;

  int fd_;
  std::shared_ptr<std::mutex> output_lock_ = std::make_shared<std::mutex>();
  const std::atomic<bool>* stop_ = nullptr;
  std::string buffer_;
  std::size_t whole_bytes_ = 0;  ///< What follows in the buffer is a record still being written.
  std::map<StreamId, std::int64_t> records_since_checkpoint_;
  std::optional<Error> stream_failure_;
  bool strict_ = false;
  WarningCodes accepted_;
  std::map<StreamId, WarningCodes> accepted_by_stream_;
  std::optional<WarningCode> first_warning_;
};

/// Writes one stream's records straight into the output buffer.
///
///     std::string& out = writer.begin();
///     out += R"({"id":1})";
///     writer.end();
///
/// A record that is begun and not ended is withdrawn by whatever is emitted next.
class RecordWriter {
 public:
  RecordWriter(Emitter& emitter, StreamId stream);

  /// The caller appends one JSON object, with no line break in it.
  std::string& begin() {
    emitter_.buffer_.resize(emitter_.whole_bytes_);
    return emitter_.buffer_ += prefix_;
  }

  void end() {
    emitter_.whole_bytes_ = (emitter_.buffer_ += record_suffix).size();
    ++count_;
    if (emitter_.whole_bytes_ >= Emitter::flush_bytes) flush();
  }

 private:
  void flush();

  Emitter& emitter_;
  StreamId stream_;
  std::string prefix_;
  std::int64_t& count_;
};

}  // namespace culvert
