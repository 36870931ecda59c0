#include "connectors/lake/store/file_systems.hpp"

#include <arrow/filesystem/azurefs.h>
#include <arrow/filesystem/gcsfs.h>
#include <arrow/filesystem/localfs.h>
#include <arrow/filesystem/s3fs.h>

#include <algorithm>
#include <cstdlib>
#include <initializer_list>
#include <string>

#include <openssl/x509.h>

#include "connectors/lake/store/status.hpp"

namespace culvert::lake {
namespace {

namespace fs = arrow::fs;

/// "scheme://host/rest". All parts are empty for a path on this machine.
struct Url {
  std::string scheme;
  std::string host;

  explicit Url(const std::string& text) {
    const std::size_t end = text.find("://");
    if (end == std::string::npos) return;
    scheme = text.substr(0, end);
    host = text.substr(end + 3, text.find('/', end + 3) - end - 3);
  }
};

/// The first that is set, or nothing.
std::string variable(std::initializer_list<const char*> names) {
  for (const char* name : names) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing changes the environment.
    if (const char* value = std::getenv(name); value != nullptr && *value != '\0') return value;
  }
  return "";
}

Url endpoint_in(const std::string& text) {
  Url url(text);
  if (text.empty() ||
      ((url.scheme == "http" || url.scheme == "https") && url.host.find('@') == std::string::npos))
    return url;
  throw Error(ErrorKind::configuration, "`endpoint` must be like https://HOST:PORT");
}

/// Arrow's own OpenSSL looks where the system that built it keeps certificates.
void trust_system_certificates() {
  const std::string file = variable({"AWS_CA_BUNDLE", "SSL_CERT_FILE"});
  require(fs::Initialize(
              {file.empty() ? X509_get_default_cert_file() : file, X509_get_default_cert_dir()}),
          "set up", "TLS");
}

std::shared_ptr<fs::FileSystem> open_s3(const Json& config, const std::string& bucket) {
  require(fs::EnsureS3Initialized(), "set up", "S3");
  const Url endpoint = endpoint_in(config["endpoint"].optional_text().value_or(
      variable({"AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL"})));
  fs::S3Options options = fs::S3Options::Defaults();
  options.region =
      config["region"].optional_text().value_or(variable({"AWS_REGION", "AWS_DEFAULT_REGION"}));
  if (!endpoint.host.empty()) {
    options.scheme = endpoint.scheme;
    options.endpoint_override = endpoint.host;
    if (options.region.empty()) options.region = "us-east-1";
  } else if (options.region.empty()) {
    options.region = require(fs::ResolveS3BucketRegion(bucket), "find the region of", bucket);
  }
  // About six seconds in all.
  options.retry_strategy = fs::S3RetryStrategy::GetAwsDefaultRetryStrategy(8);
  options.connect_timeout = 10;
  options.request_timeout = 60;
  // Writing in the background would hold any amount of data that the network has not taken yet.
  options.background_writes = false;
  options.allow_delayed_open = true;
  return require(fs::S3FileSystem::Make(options), "reach", bucket);
}

std::shared_ptr<fs::FileSystem> open_gcs(const Json& config, const std::string& bucket) {
  const Url endpoint = endpoint_in(config["endpoint"].text());
  // A token must not travel in the clear.
  fs::GcsOptions options =
      endpoint.scheme == "http" ? fs::GcsOptions::Anonymous() : fs::GcsOptions::Defaults();
  if (!endpoint.host.empty()) options.scheme = endpoint.scheme;
  options.endpoint_override = endpoint.host;
  options.retry_limit_seconds = 30;
  return require(fs::GcsFileSystem::Make(options), "reach", bucket);
}

std::shared_ptr<fs::FileSystem> open_azure(const Json& config, const std::string& container) {
  fs::AzureOptions options;
  options.account_name = variable({"AZURE_STORAGE_ACCOUNT", "AZURE_STORAGE_ACCOUNT_NAME"});
  if (options.account_name.empty())
    throw Error(ErrorKind::configuration, "set AZURE_STORAGE_ACCOUNT to the container's account");
  if (const Url endpoint = endpoint_in(config["endpoint"].text()); !endpoint.host.empty()) {
    options.blob_storage_authority = options.dfs_storage_authority = endpoint.host;
    options.blob_storage_scheme = options.dfs_storage_scheme = endpoint.scheme;
  }
  const std::string key = variable({"AZURE_STORAGE_KEY", "AZURE_STORAGE_ACCOUNT_KEY"});
  const std::string token = variable({"AZURE_STORAGE_SAS_TOKEN"});
  if (!key.empty() || !token.empty()) {
    require(key.empty() ? options.ConfigureSASCredential(token)
                        : options.ConfigureAccountKeyCredential(key),
            "log in to", options.account_name);
  }
  options.background_writes = false;
  return require(fs::AzureFileSystem::Make(options), "reach", container);
}

}  // namespace

void add_store_settings(Json& spec) {
  spec.at("connectionSpecification").at("properties").merge(Json::parse(R"json({
    "endpoint": {"type": "string", "description": "The URL of a server other than the cloud's own, such as https://minio.example.com:9000."},
    "region": {"type": "string", "description": "S3: the bucket's region. Default: AWS_REGION, or what the bucket says."}
  })json"));
}

std::shared_ptr<fs::FileSystem> open_file_system(const Json& config) {
  const std::string& path = config["path"].text();
  const Url url(path);
  if (url.scheme.empty() && !path.empty()) return std::make_shared<fs::LocalFileSystem>();
  if (url.host.find_first_of("@:") != std::string::npos ||
      path.find("&sig=") != std::string::npos || path.find("?sig=") != std::string::npos) {
    throw Error(ErrorKind::configuration,
                "`path` must name only a bucket and a key. Give credentials in the environment, "
                "such as AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, and a server as `endpoint`");
  }
  const std::string key = path.substr(std::min(path.size(), url.scheme.size() + 2));
  if (key.find("//") != std::string::npos || (key + "/").find("/../") != std::string::npos)
    throw Error(ErrorKind::configuration, "`path` has // or .. in it. Spell the key in full");
  trust_system_certificates();
  if (!url.host.empty()) {
    if (url.scheme == "s3") return open_s3(config, url.host);
    if (url.scheme == "gs") return open_gcs(config, url.host);
    if (url.scheme == "az") return open_azure(config, url.host);
  }
  throw Error(ErrorKind::configuration,
              "`path` must be on this machine, or start with s3://BUCKET, gs://BUCKET or "
              "az://CONTAINER");
}

void close_file_systems() {
  if (fs::IsS3Initialized()) std::ignore = fs::FinalizeS3();
}

}  // namespace culvert::lake
