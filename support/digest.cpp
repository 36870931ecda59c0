#include "support/digest.hpp"

// OpenSSL 3's replacement for MD5_Init allocates on every call, and we hash every row.
#define OPENSSL_API_COMPAT 0x10101000L

#include <sys/random.h>

#include <array>
#include <memory>
#include <optional>

#include <openssl/evp.h>
#include <openssl/hmac.h>
#include <openssl/md5.h>
#include <openssl/sha.h>

#include "protocol/error.hpp"
#include "protocol/text.hpp"

namespace culvert {
namespace {

const unsigned char* unsigned_data(std::string_view bytes) {
  return reinterpret_cast<const unsigned char*>(bytes.data());
}

unsigned char* unsigned_buffer(char* bytes) { return reinterpret_cast<unsigned char*>(bytes); }

std::array<char, MD5_DIGEST_LENGTH> md5(std::string_view bytes) {
  std::array<char, MD5_DIGEST_LENGTH> digest;
  MD5_CTX context;
  MD5_Init(&context);
  MD5_Update(&context, bytes.data(), bytes.size());
  MD5_Final(unsigned_buffer(digest.data()), &context);
  return digest;
}

std::string hex(std::string_view bytes) {
  std::string text;
  append_hex(text, bytes);
  return text;
}

}  // namespace

void append_md5_hex(std::string& out, std::string_view bytes) {
  const auto digest = md5(bytes);
  append_hex(out, {digest.data(), digest.size()});
}

std::string md5_hex(std::string_view bytes) {
  std::string text;
  append_md5_hex(text, bytes);
  return text;
}

std::uint64_t stable_hash(std::string_view bytes) {
  const auto digest = md5(bytes);
  std::uint64_t value = 0;
  for (std::size_t i = 0; i < 8; ++i) value = value << 8 | static_cast<unsigned char>(digest[i]);
  return value;
}

std::string sha256_hex(std::string_view bytes) {
  std::array<char, SHA256_DIGEST_LENGTH> digest;
  SHA256(unsigned_data(bytes), bytes.size(), unsigned_buffer(digest.data()));
  return hex({digest.data(), digest.size()});
}

std::string hmac_sha256_hex(std::string_view key, std::string_view bytes) {
  // Setting a key costs several times the hash of a short value, and callers keep to one key.
  thread_local const std::unique_ptr<HMAC_CTX, void (*)(HMAC_CTX*)> context(HMAC_CTX_new(),
                                                                            HMAC_CTX_free);
  thread_local std::optional<std::string> current_key;
  const bool keyed = current_key == key
                         ? HMAC_Init_ex(context.get(), nullptr, 0, nullptr, nullptr) == 1
                         : HMAC_Init_ex(context.get(), current_key.emplace(key).data(),
                                        static_cast<int>(key.size()), EVP_sha256(), nullptr) == 1;
  std::array<char, 32> digest;
  if (!keyed || HMAC_Update(context.get(), unsigned_data(bytes), bytes.size()) != 1 ||
      HMAC_Final(context.get(), unsigned_buffer(digest.data()), nullptr) != 1) {
    current_key.reset();
    throw Error(ErrorKind::system, "OpenSSL could not compute an HMAC-SHA-256");
  }
  return hex({digest.data(), digest.size()});
}

std::string random_bytes(std::size_t count) {
  std::string bytes(count, '\0');
  if (::getentropy(bytes.data(), count) != 0) throw errno_error("cannot get random bytes");
  return bytes;
}

std::string random_hex(std::size_t byte_count) { return hex(random_bytes(byte_count)); }

void append_base64(std::string& out, std::string_view bytes) {
  const std::size_t start = out.size();
  out.resize(start + (bytes.size() + 2) / 3 * 4);
  EVP_EncodeBlock(unsigned_buffer(out.data() + start), unsigned_data(bytes),
                  static_cast<int>(bytes.size()));
}

std::string encode_base64(std::string_view bytes) {
  std::string text;
  append_base64(text, bytes);
  return text;
}

std::string decode_base64(std::string_view text) {
  std::string bytes(text.size() / 4 * 3, '\0');
  if (text.size() % 4 != 0 || EVP_DecodeBlock(unsigned_buffer(bytes.data()), unsigned_data(text),
                                              static_cast<int>(text.size())) != std::ssize(bytes)) {
    throw Error(ErrorKind::data, "a binary value is not valid base64");
  }
  bytes.resize(bytes.size() - (text.ends_with("==") ? 2 : text.ends_with('=') ? 1 : 0));
  return bytes;
}

}  // namespace culvert
