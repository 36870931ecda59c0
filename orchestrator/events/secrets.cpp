#include "orchestrator/events/secrets.hpp"

#include <algorithm>
#include <array>
#include <charconv>

#include "protocol/json_string.hpp"
#include "protocol/text.hpp"

namespace culvert::orchestrator {
namespace {

constexpr std::string_view mask_text = "***";
constexpr auto npos = std::string_view::npos;
/// Masking anything shorter would garble every message, and so give the secret away.
constexpr std::size_t min_secret_bytes = 4;

/// The byte of the "%XX" that starts `text`, or -1.
int percent_escape_value(std::string_view text) {
  if (text.size() < 3 || text[0] != '%') return -1;
  unsigned value = 0;
  const char* const end = text.data() + 3;
  return std::from_chars(text.data() + 1, end, value, 16).ptr == end ? static_cast<int>(value) : -1;
}

std::string percent_decoded(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const int value = percent_escape_value(text);
    result += value < 0 ? text[0] : static_cast<char>(value);
    text.remove_prefix(value < 0 ? 1 : 3);
  }
  return result;
}

/// The size of the backslash escape that starts `text`, or 0.
std::size_t json_escape_size(std::string_view text) {
  if (text.size() < 2 || text[0] != '\\') return 0;
  const int unit = unicode_escape_value(text);
  if (unit < 0) return std::string_view("\"\\/bfnrt").find(text[1]) == npos ? 0 : 2;
  return is_high_surrogate(unit) && unicode_escape_value(text.substr(6)) >= 0 ? 12 : 6;
}

/// How many bytes at the start of `text` spell `secret`, or 0. Encoders disagree on which
/// characters they escape, so each may appear either way.
std::size_t match_encoded(std::string_view text, std::string_view secret) {
  std::size_t size = 0;
  std::string unescaped;
  while (!secret.empty() && size < text.size()) {
    const std::string_view rest = text.substr(size);
    const std::size_t escape = json_escape_size(rest);
    unescaped.clear();
    if (escape > 0) append_unescaped(unescaped, rest.substr(0, escape));
    std::size_t matched = 1;
    if (escape > 0 && secret.starts_with(unescaped)) {
      size += escape;
      matched = unescaped.size();
    } else if (percent_escape_value(rest) == static_cast<unsigned char>(secret[0])) {
      size += 3;
    } else if (rest[0] == secret[0] || (rest[0] == '+' && secret[0] == ' ')) {
      size += 1;
    } else {
      return 0;
    }
    secret.remove_prefix(matched);
  }
  return secret.empty() ? size : 0;
}

}  // namespace

bool names_secrets(std::string_view name) {
  const bool plural =
      ascii_lower(name).ends_with('s') && is_secret_name(name.substr(0, name.size() - 1));
  return plural || is_secret_name(name);
}

bool is_secret_name(std::string_view name) {
  return name_ends_with(name, {"password", "passwd", "passphrase", "secret", "token", "apikey",
                               "appkey", "authkey", "accesskey", "privatekey", "secretkey"});
}

bool name_ends_with(std::string_view name, std::initializer_list<std::string_view> endings) {
  const std::string plain = replace_all(replace_all(ascii_lower(name), "_", ""), "-", "");
  return std::ranges::any_of(endings, [&](auto ending) { return plain.ends_with(ending); });
}

std::vector<std::string_view> find_credentials(std::string_view location) {
  const std::size_t scheme = std::min(location.find("http://"), location.find("https://"));
  if (scheme == npos) return find_passwords(location);
  const std::string_view url = location.substr(location.find("://", scheme) + 3);
  const std::string_view authority = url.substr(0, url.find('/'));
  std::vector<std::string_view> found;
  if (const std::size_t sign = authority.rfind('@'); sign != npos) {
    const std::string_view login = authority.substr(0, sign);
    found.push_back(login.substr(login.find(':') + 1));
  }
  if (const std::size_t query = url.find('?'); query != npos) {
    found.push_back(url.substr(query + 1, url.find_first_of("# ", query) - query - 1));
  }
  std::erase(found, "");
  return found;
}

std::vector<std::string_view> find_passwords(std::string_view text) {
  std::vector<std::string_view> found;
  for (std::size_t at = 0; (at = text.find("://", at)) != npos;) {
    at += 3;
    const std::string_view authority = text.substr(at, text.find_first_of("/ \t\n\"", at) - at);
    const std::size_t colon = authority.find(':');
    const std::size_t sign = authority.rfind('@');
    if (sign != npos && colon < sign)
      found.push_back(authority.substr(colon + 1, sign - colon - 1));
  }
  constexpr std::string_view keyword = "password=";
  for (std::size_t at = 0; (at = text.find(keyword, at)) != npos;) {
    at += keyword.size();
    const bool quoted = text.substr(at).starts_with('\'');
    if (quoted) ++at;
    found.push_back(text.substr(at, text.find_first_of(quoted ? "'" : "& \t\n\"", at) - at));
  }
  std::erase(found, "");
  std::ranges::sort(found, {}, [](std::string_view password) { return password.data(); });
  return found;
}

void Secrets::add(std::string_view secret) {
  if (secret.size() < min_secret_bytes || std::ranges::count(secrets_, secret) > 0) return;
  secrets_.emplace_back(secret);
  // Logs come a line at a time, and a private key has many.
  for (const std::string& line : split(secret, '\n')) add(trim(line));
}

void Secrets::add_all(const Json& value) {
  if (!value.is_boolean()) add(value.text());
  for (const Json& item : value.items()) add_all(item);
  for (const auto& member : value.members()) add_all(member.second);
}

void Secrets::add_evident(const Json& config) {
  for (const std::string_view password : find_passwords(config.text())) {
    add(password);
    add(percent_decoded(password));
  }
  for (const Json& item : config.items()) add_evident(item);
  for (const auto& [name, value] : config.members()) {
    // Under a plural, a number is a count: `max_tokens`.
    if (value.is_number() ? is_secret_name(name) : names_secrets(name)) add_all(value);
    add_evident(value);
  }
}

std::string Secrets::mask(std::string_view text) const {
  const std::vector<std::string_view> passwords = find_passwords(text);
  auto password = passwords.begin();
  std::string result;
  while (!text.empty()) {
    std::size_t size = 0;
    for (; password != passwords.end() && password->data() <= text.data(); ++password) {
      if (password->data() == text.data()) size = password->size();
    }
    for (const std::string& secret : secrets_) {
      if (text[0] != secret[0] && text[0] != '%' && text[0] != '\\' && text[0] != '+') continue;
      size = std::max(size, text.starts_with(secret) ? secret.size() : match_encoded(text, secret));
    }
    result += size > 0 ? mask_text : text.substr(0, 1);
    text.remove_prefix(std::max<std::size_t>(size, 1));
  }
  return result;
}

}  // namespace culvert::orchestrator
