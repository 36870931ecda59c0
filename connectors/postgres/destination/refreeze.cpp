#include "connectors/postgres/destination/refreeze.hpp"

#include <unistd.h>

#include <vector>

#include "support/files.hpp"

namespace culvert::postgres {
namespace {

constexpr std::size_t chunk_bytes = std::size_t{1} << 20;

}  // namespace

bool can_refreeze(Connection& connection, const std::string& table) {
  return connection.query("SELECT FROM pg_trigger WHERE tgrelid = $1::regclass", {table}).empty();
}

void refreeze(Connection& connection, const std::string& table) {
  const FileDescriptor spool = open_nameless_file();
  std::string chunk;
  connection.execute("COPY " + table + " TO STDOUT");
  while (const auto row = connection.get_copy_data()) {
    chunk += *row;
    if (chunk.size() < chunk_bytes) continue;
    write_all(spool.get(), chunk, nameless_file_label);
    chunk.clear();
  }
  write_all(spool.get(), chunk, nameless_file_label);

  ::lseek(spool.get(), 0, SEEK_SET);
  connection.execute("TRUNCATE ONLY " + table + "; COPY " + table + " FROM STDIN (FREEZE)");
  chunk.resize(chunk_bytes);
  while (const std::size_t count = read_some(spool.get(), chunk, nameless_file_label)) {
    connection.put_copy_data({chunk.data(), count});
  }
  connection.end_copy();
}

}  // namespace culvert::postgres
