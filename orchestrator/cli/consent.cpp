#include "orchestrator/cli/consent.hpp"

#include <unistd.h>

#include <array>

#include "orchestrator/process/event_loop.hpp"
#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {

Option yes_option() { return {"--yes", "", "Do not ask first"}; }

void require_consent(std::string_view command, std::string_view deed, std::string_view undone) {
  if (::isatty(STDIN_FILENO) == 0) {
    throw Error(ErrorKind::configuration, "{} {}. Pass --yes to go ahead", command, deed);
  }
  fmt::print(stderr, "This {}.\nGo ahead? [y/N] ", deed);
  std::array<char, 256> buffer{};
  const std::string answer = ascii_lower(trim({buffer.data(), read_standard_input(buffer)}));
  if (answer != "y" && answer != "yes") throw Error(ErrorKind::system, "nothing was {}", undone);
}

}  // namespace culvert::orchestrator
