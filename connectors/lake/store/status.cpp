#include "connectors/lake/store/status.hpp"

#include <algorithm>
#include <initializer_list>
#include <string>

#include "protocol/text.hpp"

namespace culvert::lake {
namespace {

/// Arrow gives one code to nearly all failures, so only its words tell them apart.
bool mentions(const arrow::Status& status, std::initializer_list<std::string_view> phrases) {
  return std::ranges::any_of(phrases, [&](std::string_view phrase) {
    return status.message().find(phrase) != std::string::npos;
  });
}

bool is_from_cloud(const arrow::Status& status) {
  return mentions(status, {"AWS Error", "google::cloud", "Azure Error"});
}

std::pair<ErrorKind, const char*> classify(const arrow::Status& status) {
  if (mentions(status, {"NO_SUCH_BUCKET", "ContainerNotFound", "bucket does not exist"}))
    return {ErrorKind::configuration, ". Create the bucket, or correct `path`"};
  if (mentions(status, {"PermanentRedirect", "configured region", "HeaderMalformed"}))
    return {ErrorKind::configuration, ". Set `region`"};
  if (mentions(status, {"ACCESS_DENIED", "INVALID_ACCESS_KEY_ID", "SIGNATURE_DOES_NOT_MATCH",
                        "ExpiredToken", "InvalidToken", "PERMISSION_DENIED", "UNAUTHENTICATED",
                        "[Authorization", "[Authentication", "[NoAuthentication"}))
    return {ErrorKind::configuration, ". Check the credentials, and what they may do"};
  if (mentions(status, {"SSL peer certificate", "SSL CA cert"}))
    return {ErrorKind::configuration, ". Name the file of its authority in SSL_CERT_FILE"};
  if (mentions(status, {"NETWORK_CONNECTION"}))
    return {ErrorKind::transient, ". Check the network, and `endpoint`"};
  const std::string whole = status.ToString();
  if (whole.find("Permission denied") != std::string::npos) return {ErrorKind::configuration, ""};
  // Another run may have moved the file since it was listed.
  const bool is_gone =
      mentions(status, {"Path does not exist"}) || whole.find("No such file") != std::string::npos;
  return {is_gone || is_from_cloud(status) ? ErrorKind::transient : ErrorKind::system, ""};
}

}  // namespace

bool is_from_store(const arrow::Status& status) {
  return status.detail() != nullptr || classify(status).first != ErrorKind::system;
}

void require(const arrow::Status& status, std::string_view verb, std::string_view path) {
  if (status.ok()) return;
  const auto [kind, remedy] = classify(status);
  std::string reason = replace_all(trim(status.message()), "\n", " ");
  if (reason.ends_with('.')) reason.pop_back();
  if (status.detail()) reason += ": " + status.detail()->ToString();
  throw Error(kind, "cannot {} {}: {}{}", verb, path, reason, remedy);
}

}  // namespace culvert::lake
