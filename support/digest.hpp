#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>

namespace culvert {

/// MD5 identifies rows and names; nothing relies on it against an attacker.
void append_md5_hex(std::string& out, std::string_view bytes);
std::string md5_hex(std::string_view bytes);
/// The first eight bytes of the MD5: the same on every machine and in every release.
std::uint64_t stable_hash(std::string_view bytes);

std::string sha256_hex(std::string_view bytes);
std::string hmac_sha256_hex(std::string_view key, std::string_view bytes);

std::string random_bytes(std::size_t count);
std::string random_hex(std::size_t byte_count);

void append_base64(std::string& out, std::string_view bytes);
std::string encode_base64(std::string_view bytes);
/// Throws a data Error if `text` is not padded base64.
std::string decode_base64(std::string_view text);

}  // namespace culvert
