/* Which tuned code a target gets, and hints to the compiler. None changes a result. */
#ifndef KWS_COMPILER_H
#define KWS_COMPILER_H

/* Inner loops are assembly or intrinsics; the plain C beside each says what it does. Assembly
 * leaves r7 alone or restores it, since that may be the frame pointer. */
#if defined(__GNUC__) && !defined(__ARM_BIG_ENDIAN) && !defined(__ARM_RWPI) && !defined(KWS_PLAIN_C)
#if defined(__ARM_ARCH_6M__)
#define KWS_ARMV6M
#elif defined(__ARM_FEATURE_DSP) && defined(__thumb2__)
#define KWS_ARM_DSP
#elif defined(__aarch64__) && defined(__ARM_NEON)
#define KWS_NEON
#endif
#if defined(__ARM_FEATURE_MVE)
#define KWS_HELIUM /* beside KWS_ARM_DSP */
#endif
#endif
#define KWS_ASSEMBLY(...) __asm__ volatile(".syntax unified\n" __VA_ARGS__)

#if defined(__GNUC__)
#define KWS_LOOP static inline __attribute__((always_inline))
#else
#define KWS_LOOP static inline
#endif

/* For a type through which parts of words are read and written. */
#if defined(__GNUC__)
#define KWS_MAY_ALIAS __attribute__((may_alias))
#else
#define KWS_MAY_ALIAS
#endif

/* The loops are unrolled by hand where it pays; on a microcontroller, more only costs Flash. */
#if defined(__clang__) && (defined(__thumb__) || defined(__aarch64__))
#define KWS_ROLLED _Pragma("clang loop unroll(disable) vectorize(disable) interleave(disable)")
#else
#define KWS_ROLLED
#endif

/* Makes the compiler forget the addresses that it has worked out from two pointers. Kept for a later
 * layer, they would make the stack grow with the network. */
#if defined(__GNUC__)
#define KWS_FORGET(first, second) __asm__("" : "+r"(first), "+r"(second))
#else
#define KWS_FORGET(first, second) ((void)0)
#endif

/* Keeps a function's stack frame its own, so that the stack bound holds for every model. */
#if defined(__GNUC__)
#define KWS_OUT_OF_LINE __attribute__((noinline))
#else
#define KWS_OUT_OF_LINE
#endif

#endif
