#include "connectors/mysql/server.hpp"

#include <map>

#include <boost/url/parse.hpp>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert::mysql {
namespace {

/// As the mysql client names them. libmariadb cannot check a certificate without its host name.
TlsMode parse_tls_mode(const std::string& name) {
  const std::map<std::string, TlsMode> modes{{"disabled", TlsMode::disabled},
                                             {"preferred", TlsMode::preferred},
                                             {"required", TlsMode::required},
                                             {"verify_ca", TlsMode::verified},
                                             {"verify_identity", TlsMode::verified}};
  if (const auto found = modes.find(ascii_lower(name)); found != modes.end()) return found->second;
  throw Error(ErrorKind::configuration,
              "the `url` has ssl-mode={}. Give DISABLED, PREFERRED, REQUIRED or VERIFY_IDENTITY",
              name);
}

void read_parameters(const boost::urls::url_view& url, Server& server) {
  std::string mode;
  const std::map<std::string, std::string*> settings{{"socket", &server.socket},
                                                     {"ssl-mode", &mode},
                                                     {"ssl-ca", &server.tls_authority},
                                                     {"ssl-cert", &server.tls_certificate},
                                                     {"ssl-key", &server.tls_key}};
  for (const auto& parameter : url.params()) {
    const auto setting = settings.find(replace_all(parameter.key, "_", "-"));
    if (setting == settings.end()) {
      throw Error(ErrorKind::configuration,
                  "the `url` has the unknown parameter '{}'. It takes socket, ssl-mode, ssl-ca, "
                  "ssl-cert and ssl-key",
                  parameter.key);
    }
    *setting->second = parameter.value;
  }
  if (!server.tls_authority.empty()) server.tls = TlsMode::verified;
  if (!mode.empty()) server.tls = parse_tls_mode(mode);
}

}  // namespace

Server Server::from_config(const Json& config) {
  const auto url = boost::urls::parse_uri(config["url"].text());
  if (!url || (url->scheme() != "mysql" && url->scheme() != "mariadb") || !url->has_authority() ||
      url->has_fragment() || url->segments().size() > 1 ||
      (url->has_port() && url->port_number() == 0)) {
    throw Error(ErrorKind::configuration,
                "`url` must look like mysql://user:password@host:3306/database, with other "
                "characters than letters and digits percent-encoded: @ is %40");
  }
  Server server{.host = url->host_address(),
                .port = url->port_number(),
                .user = url->user(),
                .database = url->segments().empty() ? "" : url->segments().front(),
                .wait = LockWait::from_config(config, std::chrono::minutes(1))};
  if (url->has_password()) server.password = url->password();
  read_parameters(*url, server);
  return server;
}

}  // namespace culvert::mysql
