// culvert-fetch downloads a file or lists an archive for `culvert`. It is a program of its own
// because libcurl and libarchive would take longer to load than all the rest of `culvert`.
//
//   CULVERT_URL=URL culvert-fetch get FILE MAX_BYTES STALL_SECONDS
//   culvert-fetch list ZIP_FILE
//
// A failure prints its reason on standard error.

#include <archive.h>
#include <archive_entry.h>
#include <curl/curl.h>
#include <fcntl.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "orchestrator/fetch/outcome.hpp"
#include "protocol/decimal.hpp"
#include "support/files.hpp"

namespace culvert::orchestrator {
namespace {

FetchOutcome fail(FetchOutcome outcome, std::string_view reason) {
  fmt::print(stderr, "{}\n", reason);
  return outcome;
}

struct Body {
  std::string bytes;
  std::size_t limit;
  bool too_large = false;

  static std::size_t receive(const char* data, std::size_t /*one*/, std::size_t size, Body* body) {
    body->too_large = body->bytes.size() + size > body->limit;
    if (body->too_large) return 0;
    body->bytes.append(data, size);
    return size;
  }
};

FetchOutcome get(const std::string& url, const std::string& path, std::size_t limit,
                 long stall_seconds) {
  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> curl(curl_easy_init(),
                                                                 curl_easy_cleanup);
  const auto set = [&](CURLoption option, auto value) {
    curl_easy_setopt(curl.get(), option, value);
  };
  Body body{.limit = limit};
  std::array<char, CURL_ERROR_SIZE> reason{};
  set(CURLOPT_URL, url.c_str());
  set(CURLOPT_PROTOCOLS_STR, "http,https");
  set(CURLOPT_REDIR_PROTOCOLS_STR, url.starts_with("https:") ? "https" : "http,https");
  set(CURLOPT_FOLLOWLOCATION, 1L);
  set(CURLOPT_MAXREDIRS, 10L);
  set(CURLOPT_ACCEPT_ENCODING, "");
  set(CURLOPT_USERAGENT, "culvert/" CULVERT_VERSION);
  set(CURLOPT_CONNECTTIMEOUT, stall_seconds);
  set(CURLOPT_LOW_SPEED_LIMIT, 1000L);
  set(CURLOPT_LOW_SPEED_TIME, stall_seconds);
  set(CURLOPT_TIMEOUT, 20 * stall_seconds);
  set(CURLOPT_ERRORBUFFER, reason.data());
  set(CURLOPT_WRITEFUNCTION, Body::receive);
  set(CURLOPT_WRITEDATA, &body);
  if (const char* certificates = std::getenv("SSL_CERT_FILE")) set(CURLOPT_CAINFO, certificates);

  const CURLcode result = curl_easy_perform(curl.get());
  if (body.too_large) {
    return fail(FetchOutcome::refused, fmt::format("it is larger than {} MiB", limit >> 20));
  }
  if (result != CURLE_OK) {
    const bool lasting = result == CURLE_URL_MALFORMAT || result == CURLE_UNSUPPORTED_PROTOCOL ||
                         result == CURLE_PEER_FAILED_VERIFICATION;
    return fail(lasting ? FetchOutcome::refused : FetchOutcome::may_pass,
                reason[0] != '\0' ? reason.data() : curl_easy_strerror(result));
  }
  long status = 0;
  curl_easy_getinfo(curl.get(), CURLINFO_RESPONSE_CODE, &status);
  if (status == 404) return FetchOutcome::absent;
  if (status != 200) {
    const bool may_pass = status >= 500 || status == 408 || status == 429;
    return fail(may_pass ? FetchOutcome::may_pass : FetchOutcome::refused,
                fmt::format("the server answered with HTTP status {}", status));
  }
  write_all(FileDescriptor::open(path, O_WRONLY | O_CREAT | O_TRUNC).get(), body.bytes, path);
  return FetchOutcome::done;
}

/// Prints each entry's size and name as a line of JSON.
FetchOutcome list(const std::string& path) {
  const std::unique_ptr<archive, decltype(&archive_read_free)> zip(archive_read_new(),
                                                                   archive_read_free);
  archive_read_support_format_zip_seekable(zip.get());
  int result = archive_read_open_filename(zip.get(), path.c_str(), 1 << 16);
  for (archive_entry* entry = nullptr;
       result == ARCHIVE_OK &&
       (result = archive_read_next_header(zip.get(), &entry)) == ARCHIVE_OK;) {
    const char* const name = archive_entry_pathname(entry);
    fmt::print("{}\n",
               Json::array({archive_entry_size(entry), name != nullptr ? name : ""}).dump());
  }
  if (result == ARCHIVE_EOF) return FetchOutcome::done;
  const char* const reason = archive_error_string(zip.get());
  return fail(FetchOutcome::refused, reason != nullptr ? reason : "it is damaged");
}

FetchOutcome run(const std::vector<std::string>& words) {
  if (words.size() == 2 && words[0] == "list") return list(words[1]);
  // Not an argument, because it may hold a password.
  const char* const url = std::getenv("CULVERT_URL");
  if (words.size() != 4 || words[0] != "get" || url == nullptr) {
    return fail(FetchOutcome::refused, "culvert-fetch is a helper, which `culvert` runs");
  }
  return get(url, words[1], static_cast<std::size_t>(parse_integer(words[2]).value_or(0)),
             parse_integer(words[3]).value_or(0));
}

}  // namespace
}  // namespace culvert::orchestrator

int main(int argc, char** argv) {
  using namespace culvert::orchestrator;
  try {
    return static_cast<int>(run({argv + 1, argv + argc}));
  } catch (const std::exception& exception) {
    return static_cast<int>(fail(FetchOutcome::refused, exception.what()));
  }
}
