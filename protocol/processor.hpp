#pragma once

namespace culvert {

/// The vector instructions that a hot loop may use. All of them give the same results.
enum class Vectors { portable, avx2 };

/// The best that this processor has.
inline Vectors best_vectors() {
#if defined(__x86_64__)
  if (__builtin_cpu_supports("avx2")) return Vectors::avx2;
#endif
  return Vectors::portable;
}

}  // namespace culvert
