#include "orchestrator/connection/connection.hpp"

#include <algorithm>
#include <iterator>

#include "orchestrator/events/secrets.hpp"
#include "protocol/decimal.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

int parse_jobs(std::string_view text) {
  const std::int64_t jobs = parse_integer(text).value_or(0);
  if (jobs >= 1 && jobs <= max_jobs) return static_cast<int>(jobs);
  throw Error(ErrorKind::configuration, "`jobs` must be a whole number from 1 to {}, not '{}'",
              max_jobs, abbreviated(text));
}

std::vector<std::string_view> Endpoint::install_credentials() const {
  std::vector<std::string_view> found = find_credentials(reference);
  for (const std::vector<std::string>* list : {&requirements, &overrides}) {
    for (const std::string& each : *list)
      std::ranges::copy(find_credentials(each), std::back_inserter(found));
  }
  return found;
}

}  // namespace culvert::orchestrator
