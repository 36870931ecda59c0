#include "orchestrator/store/stream_locks.hpp"

#include <fcntl.h>

#include <cerrno>

#include "protocol/error.hpp"
#include "support/digest.hpp"

namespace culvert::orchestrator {

StreamLocks::StreamLocks(Home& home, const StoreKey& key, const std::vector<StreamId>& streams) {
  const std::string path = home.folder("locks") + "/" + md5_hex(key.connection + key.connector);
  file_ = FileDescriptor::open(path, O_RDWR | O_CREAT);
  for (const StreamId& stream : streams) {
    // One byte of an empty file stands for each stream, so a thousand need only one descriptor.
    struct flock range {};
    range.l_type = F_WRLCK;
    range.l_start = static_cast<off_t>(stable_hash(stream.to_json().dump()) >> 2);
    range.l_len = 1;
    if (::fcntl(file_.get(), F_SETLK, &range) == 0) continue;
    if (errno != EAGAIN && errno != EACCES) throw errno_error("cannot lock " + path);
    ::fcntl(file_.get(), F_GETLK, &range);
    throw Error(ErrorKind::locked,
                "another run of '{}' (process {}) holds stream '{}'. Wait for it to end",
                key.connection, range.l_pid, stream.label());
  }
}

}  // namespace culvert::orchestrator
