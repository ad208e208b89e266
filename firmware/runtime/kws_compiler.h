/* Which tuned code a target gets, and hints to the compiler. None changes a result. */
#ifndef KWS_COMPILER_H
#define KWS_COMPILER_H

/* On these machines the code would build, and give wrong results. */
#if defined(__ARM_BIG_ENDIAN) || \
    (defined(__BYTE_ORDER__) && __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__)
#error "This keyword spotter needs a little-endian machine."
#endif
#if defined(__SIZEOF_INT__) && __SIZEOF_INT__ != 4
#error "This keyword spotter needs a 32-bit int: it cannot run on an 8-bit or 16-bit chip."
#endif
typedef char kws_needs_a_32_bit_int[sizeof(int) == 4 ? 1 : -1]; /* for any other compiler */

/* Inner loops are assembly or intrinsics; the plain C beside each says what it does. Assembly
 * leaves r7 alone or restores it, since that may be the frame pointer. */
#if defined(__GNUC__) && !defined(__ARM_RWPI) && !defined(KWS_PLAIN_C)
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
/* Ends a declaration: the variable's register and its value. Without the braces, cppcheck takes the
 * value for a statement. */
#define KWS_IN(name, value) __asm__(#name) = {value}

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
