#include "connectors/shared/normalize/md5_lanes.hpp"

#include <bit>
#include <cstdint>
#include <utility>

namespace culvert {
namespace {

static_assert(std::endian::native == std::endian::little, "MD5's words are little-endian");

constexpr std::size_t block_bytes = 64;
constexpr std::size_t lane_count = 16;

/// One word of each of eight texts. Two such groups keep the processor busy while each waits for
/// its last step.
using Words = std::uint32_t __attribute__((vector_size(32)));
constexpr std::size_t group_lanes = 8;
using State = std::array<Words, 4>;
using States = std::array<State, lane_count / group_lanes>;
using Blocks = std::array<const char*, lane_count>;

// The constants and the steps are those of RFC 1321.
constexpr std::array<std::uint32_t, 4> initial_state{0x67452301, 0xefcdab89, 0x98badcfe,
                                                     0x10325476};
constexpr std::array<std::uint32_t, 64> sines{
    0xd76aa478, 0xe8c7b756, 0x242070db, 0xc1bdceee, 0xf57c0faf, 0x4787c62a, 0xa8304613, 0xfd469501,
    0x698098d8, 0x8b44f7af, 0xffff5bb1, 0x895cd7be, 0x6b901122, 0xfd987193, 0xa679438e, 0x49b40821,
    0xf61e2562, 0xc040b340, 0x265e5a51, 0xe9b6c7aa, 0xd62f105d, 0x02441453, 0xd8a1e681, 0xe7d3fbc8,
    0x21e1cde6, 0xc33707d6, 0xf4d50d87, 0x455a14ed, 0xa9e3e905, 0xfcefa3f8, 0x676f02d9, 0x8d2a4c8a,
    0xfffa3942, 0x8771f681, 0x6d9d6122, 0xfde5380c, 0xa4beea44, 0x4bdecfa9, 0xf6bb4b60, 0xbebfbc70,
    0x289b7ec6, 0xeaa127fa, 0xd4ef3085, 0x04881d05, 0xd9d4d039, 0xe6db99e5, 0x1fa27cf8, 0xc4ac5665,
    0xf4292244, 0x432aff97, 0xab9423a7, 0xfc93a039, 0x655b59c3, 0x8f0ccc92, 0xffeff47d, 0x85845dd1,
    0x6fa87e4f, 0xfe2ce6e0, 0xa3014314, 0x4e0811a1, 0xf7537e82, 0xbd3af235, 0x2ad7d2bb, 0xeb86d391};
constexpr std::array rotations{7, 12, 17, 22, 5, 9, 14, 20, 4, 11, 16, 23, 6, 10, 15, 21};

template <std::size_t step>
[[gnu::always_inline]] inline void run_step(State& state, const std::array<Words, 16>& words) {
  constexpr std::size_t round = step / 16;
  constexpr std::size_t word = std::array{step, 5 * step + 1, 3 * step + 5, 7 * step}[round] % 16;
  constexpr int rotation = rotations[4 * round + step % 4];
  Words& a = state[(64 - step) % 4];
  const Words& b = state[(65 - step) % 4];
  const Words& c = state[(66 - step) % 4];
  const Words& d = state[(67 - step) % 4];
  a += words[word] + sines[step];
  if constexpr (round == 0) a += d ^ (b & (c ^ d));
  if constexpr (round == 1) a += c ^ (d & (b ^ c));
  if constexpr (round == 2) a += b ^ c ^ d;
  if constexpr (round == 3) a += c ^ (b | ~d);
  a = b + (a << rotation | a >> (32 - rotation));
}

/// Turns eight words of each of eight texts into one vector for each word.
[[gnu::always_inline]] inline void transpose(const char* const* blocks, std::size_t offset,
                                             Words* out) {
  std::array<Words, 8> rows;
  std::array<Words, 8> pairs;
#pragma GCC unroll 8
  for (std::size_t i = 0; i < 8; ++i) std::memcpy(&rows[i], blocks[i] + offset, sizeof(Words));
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 8; i += 2) {
    pairs[i] = __builtin_shufflevector(rows[i], rows[i + 1], 0, 8, 1, 9, 4, 12, 5, 13);
    pairs[i + 1] = __builtin_shufflevector(rows[i], rows[i + 1], 2, 10, 3, 11, 6, 14, 7, 15);
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    const std::size_t at = i / 2 * 4 + i % 2;
    rows[2 * i] = __builtin_shufflevector(pairs[at], pairs[at + 2], 0, 1, 8, 9, 4, 5, 12, 13);
    rows[2 * i + 1] = __builtin_shufflevector(pairs[at], pairs[at + 2], 2, 3, 10, 11, 6, 7, 14, 15);
  }
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    out[i] = __builtin_shufflevector(rows[i], rows[i + 4], 0, 1, 2, 3, 8, 9, 10, 11);
    out[i + 4] = __builtin_shufflevector(rows[i], rows[i + 4], 4, 5, 6, 7, 12, 13, 14, 15);
  }
}

template <std::size_t... steps>
[[gnu::always_inline]] inline void add_blocks(States& states, const Blocks& blocks,
                                              std::index_sequence<steps...> /*all*/) {
  std::array<std::array<Words, 16>, 2> words;
  for (std::size_t group = 0; group < 2; ++group) {
    transpose(&blocks[group * group_lanes], 0, words[group].data());
    transpose(&blocks[group * group_lanes], sizeof(Words), &words[group][8]);
  }
  State first = states[0];
  State second = states[1];
  ((run_step<steps>(first, words[0]), run_step<steps>(second, words[1])), ...);
#pragma GCC unroll 4
  for (std::size_t i = 0; i < 4; ++i) {
    states[0][i] += first[i];
    states[1][i] += second[i];
  }
}

void add_blocks_portably(States& states, const Blocks& blocks) {
  add_blocks(states, blocks, std::make_index_sequence<64>());
}

#if defined(__x86_64__)
[[gnu::target("avx2")]]
#endif
void add_blocks_with_avx2(States& states, const Blocks& blocks) {
  add_blocks(states, blocks, std::make_index_sequence<64>());
}

void write_hex(const State& state, std::size_t lane, HexDigest& out) {
  using Unsigned = unsigned char __attribute__((vector_size(16)));
  const auto digest = std::bit_cast<Unsigned>(
      bytes::BlockQuarters{state[0][lane], state[1][lane], state[2][lane], state[3][lane]});
  const auto digits = [](Unsigned values) {
    const auto nibbles = std::bit_cast<bytes::Block>(values);
    return nibbles + '0' + ((nibbles > 9) & ('a' - '0' - 10));
  };
  const bytes::Block high = digits(digest >> 4);
  const bytes::Block low = digits(digest & 0xF);
  bytes::store(out.data(), __builtin_shufflevector(high, low, 0, 16, 1, 17, 2, 18, 3, 19, 4, 20, 5,
                                                   21, 6, 22, 7, 23));
  bytes::store(&out[16], __builtin_shufflevector(high, low, 8, 24, 9, 25, 10, 26, 11, 27, 12, 28,
                                                 13, 29, 14, 30, 15, 31));
}

}  // namespace

void append_md5_padding(ByteBuffer& buffer, std::size_t start) {
  const std::uint64_t size = buffer.size() - start;
  const std::size_t padded = (size + sizeof size + block_bytes) / block_bytes * block_bytes;
  // Always the longest padding, because a fixed size is quicker to write.
  constexpr std::array<char, 80> padding{'\x80'};
  bytes::store(buffer.extend(padding.size()), padding);
  buffer.truncate(start + padded);
  bytes::store(buffer.data() + buffer.size() - sizeof size, size * 8);
}

void md5_hex_of_each(std::string_view padded, std::span<const std::size_t> ends,
                     std::span<HexDigest> digests, Vectors vectors) {
  // Without AVX2 the type is less aligned than that code expects.
  alignas(32) States states{};
  Blocks blocks;
  std::array<std::size_t, lane_count> texts;
  std::array<std::size_t, lane_count> blocks_left;
  std::size_t next_text = 0;

  // A lane with no text left hashes the first block again and again, for nothing.
  const auto start_lane = [&](std::size_t lane) {
    const bool idle = next_text == ends.size();
    const std::size_t start = idle || next_text == 0 ? 0 : ends[next_text - 1];
    blocks[lane] = padded.data() + start;
    blocks_left[lane] = idle ? 0 : (ends[next_text] - start) / block_bytes;
    texts[lane] = idle ? 0 : next_text++;
    for (std::size_t i = 0; i < 4; ++i) {
      states[lane / group_lanes][i][lane % group_lanes] = initial_state[i];
    }
  };
  for (std::size_t lane = 0; lane < lane_count; ++lane) start_lane(lane);

  for (std::size_t done = 0; done < ends.size();) {
    (vectors == Vectors::avx2 ? add_blocks_with_avx2 : add_blocks_portably)(states, blocks);
    for (std::size_t lane = 0; lane < lane_count; ++lane) {
      if (blocks_left[lane] == 0) continue;
      blocks[lane] += block_bytes;
      if (--blocks_left[lane] > 0) continue;
      write_hex(states[lane / group_lanes], lane % group_lanes, digests[texts[lane]]);
      ++done;
      start_lane(lane);
    }
  }
}

}  // namespace culvert
