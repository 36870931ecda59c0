#include "orchestrator/run/skipped_rows.hpp"

#include <fcntl.h>

#include "protocol/error.hpp"

namespace culvert::orchestrator {

void SkippedRows::save(const std::string& run_id, const SkippedRow& row, bool with_text) {
  if (!file_) {
    path_ = fmt::format("{}/{}.jsonl", home_.folder("skipped"), run_id);
    file_ = FileDescriptor::open(path_, O_WRONLY | O_CREAT | O_EXCL);
  }
  const Json json = Json::object({{"version", 1},
                                  {"stream", row.stream.label()},
                                  {"file", row.file},
                                  {"line", row.line},
                                  {"reason", row.reason},
                                  {"text", with_text ? Json(row.text) : Json()}});
  write_all(file_.get(), json.dump() + '\n', path_);
}

}  // namespace culvert::orchestrator
