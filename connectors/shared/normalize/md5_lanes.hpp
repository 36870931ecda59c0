#pragma once

// MD5 of many texts at once. Each step of one MD5 needs the result of the step before, so only
// different texts can share a vector register: one in each lane.

#include <array>
#include <span>
#include <string_view>

#include "protocol/processor.hpp"
#include "support/byte_buffer.hpp"

namespace culvert {

using HexDigest = std::array<char, 32>;

/// Ends the text that runs from `start` to the end of `buffer` with MD5's padding.
void append_md5_padding(ByteBuffer& buffer, std::size_t start);

/// `padded` holds padded texts one after another, and `ends` says where each of them ends.
/// `digests` has room for as many.
void md5_hex_of_each(std::string_view padded, std::span<const std::size_t> ends,
                     std::span<HexDigest> digests, Vectors vectors = best_vectors());

}  // namespace culvert
