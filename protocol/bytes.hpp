#pragma once

// Searches and copies sixteen bytes at a time, inline. Most values are so short that a call into
// the C library would cost more than its work.
//
// A `test` is written once, with | and & for "or" and "and". It is given a Block or a signed char.

#if defined(__SSE2__)
#include <emmintrin.h>
#endif

#include <bit>
#include <cstdint>
#include <cstring>
#include <string_view>

namespace culvert::bytes {

/// The compiler maps it to the processor's vector registers, or to plain ones if it has none.
using Block = signed char __attribute__((vector_size(16)));
using BlockHalves = std::uint64_t __attribute__((vector_size(16)));
using BlockQuarters = std::uint32_t __attribute__((vector_size(16)));

template <typename Value>
inline Value load(const char* from) {
  Value value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

template <typename Value>
inline void store(char* to, const Value& value) {
  std::memcpy(to, &value, sizeof value);
}

inline unsigned portable_mask_of(Block passed) {
  constexpr Block bits{1, 2, 4, 8, 16, 32, 64, -128, 1, 2, 4, 8, 16, 32, 64, -128};
  // The product has the sum of all eight bytes in its highest one.
  const BlockHalves sums = std::bit_cast<BlockHalves>(passed & bits) * 0x0101'0101'0101'0101 >> 56;
  return static_cast<unsigned>(sums[0] | sums[1] << 8);
}

/// One bit for each byte of a test's result, with the first byte in the lowest bit.
inline unsigned mask_of(Block passed) {
#if defined(__SSE2__)
  return static_cast<unsigned>(_mm_movemask_epi8(std::bit_cast<__m128i>(passed)));
#else
  return portable_mask_of(passed);
#endif
}

/// The first byte that passes `test`; otherwise `end`.
template <typename Test>
[[gnu::always_inline]] inline const char* find(const char* next, const char* end, Test test) {
  for (; end - next >= 16; next += 16) {
    if (const unsigned mask = mask_of(test(load<Block>(next))))
      return next + std::countr_zero(mask);
  }
  while (next != end && !test(static_cast<signed char>(*next))) ++next;
  return next;
}

/// Copies `text`, and returns whether any of its bytes passes `test`. The last piece may overlap
/// the one before it, so that nothing outside the text is touched.
template <typename Test>
[[gnu::always_inline]] inline bool copy_and_test(char* to, std::string_view text, Test test) {
  const std::size_t size = text.size();
  const auto copy_piece = [&]<typename Piece>(std::size_t at, Piece piece) {
    store(to + at, piece = load<Piece>(text.data() + at));
    return piece;
  };
  Block passed{};
  if (size >= 16) {
    for (std::size_t at = 0; at < size - 16; at += 16) passed |= test(copy_piece(at, Block()));
    passed |= test(copy_piece(size - 16, Block()));
  } else if (size >= 8) {
    const BlockHalves both{copy_piece(0, std::uint64_t()), copy_piece(size - 8, std::uint64_t())};
    passed = test(std::bit_cast<Block>(both));
  } else if (size >= 4) {
    const std::uint32_t last = copy_piece(size - 4, std::uint32_t());
    const BlockQuarters both{copy_piece(0, std::uint32_t()), last, last, last};
    passed = test(std::bit_cast<Block>(both));
  } else if (size > 0) {
    const auto passes = [&](std::size_t at) { return test(copy_piece(at, std::int8_t())); };
    return (passes(0) | passes(size / 2) | passes(size - 1)) != 0;
  }
  return mask_of(passed) != 0;
}

/// Returns the end of the copy.
[[gnu::always_inline]] inline char* copy(char* to, std::string_view text) {
  constexpr std::size_t worth_a_call = 64;
  if (text.size() > worth_a_call) {
    std::memcpy(to, text.data(), text.size());
  } else {
    copy_and_test(to, text, []<typename Piece>(Piece) { return Piece(); });
  }
  return to + text.size();
}

}  // namespace culvert::bytes
