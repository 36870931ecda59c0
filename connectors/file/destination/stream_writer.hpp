#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "connectors/file/destination/target.hpp"
#include "connectors/file/destination/text_sink.hpp"
#include "protocol/envelope.hpp"
#include "protocol/warning.hpp"

namespace culvert::file {

/// Writes one stream's records in one format.
class StreamWriter {
 public:
  virtual ~StreamWriter() = default;

  virtual void write(const RecordView& record) = 0;
  virtual void finish() = 0;

  std::int64_t changed_values() const { return changed_values_; }
  /// What the user should know of the changes.
  std::vector<Warning> warnings(const StreamId& stream) const;

 protected:
  std::int64_t changed_values_ = 0;  ///< Including the two kinds below.
  std::int64_t escaped_formulas_ = 0;
  std::int64_t values_left_out_ = 0;
  std::string first_field_left_out_;
};

/// With `append`, the file's present content is written first.
std::unique_ptr<StreamWriter> make_json_writer(TextSink& file, const Target& target, bool append);
std::unique_ptr<StreamWriter> make_csv_writer(TextSink& file, const Target& target, bool append,
                                              const Json& schema);

}  // namespace culvert::file
