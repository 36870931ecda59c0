#include "orchestrator/connection/connection.hpp"

#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

int parse_jobs(std::string_view text) {
  const std::int64_t jobs = parse_integer(text).value_or(0);
  if (jobs >= 1 && jobs <= max_jobs) return static_cast<int>(jobs);
  throw Error(ErrorKind::configuration, "`jobs` must be a whole number from 1 to {}, not '{}'",
              max_jobs, abbreviated(text));
}

}  // namespace culvert::orchestrator
