// SPDX-License-Identifier: GPL-2.0
#include "commands/roofline/peak_kernels.h"

/* Twelve independent chains cover the latency of two or three pipes. */
#define CHAINS	   12
#define EACH(body) ".irp n,0,1,2,3,4,5,6,7,8,9,10,11\n" body "\n.endr\n"

#define VECTORS                                                                                  \
	"xmm0", "xmm1", "xmm2", "xmm3", "xmm4", "xmm5", "xmm6", "xmm7", "xmm8", "xmm9", "xmm10", \
		"xmm11", "xmm12"

/* clang-format off */
#define KERNEL(name, body, ending)						\
	static void name(uint64_t rounds)					\
	{									\
		asm volatile(EACH("xorps %%xmm\\n, %%xmm\\n")			\
			     "xorps %%xmm12, %%xmm12\n"				\
			     ".p2align 6\n"					\
			     "1:\n" body "dec %0\n jnz 1b\n" ending		\
			     : "+r"(rounds) : : "cc", VECTORS);			\
	}

/* SSE has no fused form, so it alternates the two operations. */
#define SSE(type)								\
	".irp n,0,1,2,3,4,5\n mul" type " %%xmm12, %%xmm\\n\n .endr\n"		\
	".irp n,6,7,8,9,10,11\n add" type " %%xmm12, %%xmm\\n\n .endr\n"
#define FUSED(type, size) EACH("vfmadd231" type " %%" size "12, %%" size "12, %%" size "\\n")

KERNEL(sse_single, SSE("ps"), "")
KERNEL(sse_double, SSE("pd"), "")
KERNEL(avx2_single, FUSED("ps", "ymm"), "vzeroupper")
KERNEL(avx2_double, FUSED("pd", "ymm"), "vzeroupper")
KERNEL(avx512_single, FUSED("ps", "zmm"), "vzeroupper")
KERNEL(avx512_double, FUSED("pd", "zmm"), "vzeroupper")

#define LOADS(move, size, bytes, ending)					\
	asm volatile("0: mov %[begin], %[at]\n"					\
		     ".p2align 6\n"						\
		     "1:\n"							\
		     ".irp n,0,1,2,3,4,5,6,7\n"					\
		     move " " #bytes " * \\n(%[at]), %%" size "\\n\n"		\
		     ".endr\n"							\
		     "add $8 * " #bytes ", %[at]\n"				\
		     "cmp %[end], %[at]\n jb 1b\n"				\
		     "dec %[rounds]\n jnz 0b\n" ending				\
		     : [rounds] "+r"(rounds), [at] "=&r"(at)			\
		     : [begin] "r"(begin), [end] "r"(end) : "cc", "memory", VECTORS)
/* clang-format on */

/* 0 for SSE, 1 for AVX2 and 2 for AVX-512. */
static size_t widest(void)
{
	if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma"))
		return 0;
	return __builtin_cpu_supports("avx512f") ? 2 : 1;
}

const struct lsk_arithmetic_kernel *lsk_arithmetic_kernel_at(size_t index)
{
	static const struct lsk_arithmetic_kernel kernels[] = {
		{ "SSE", 32, CHAINS * 4, sse_single },
		{ "SSE", 64, CHAINS * 2, sse_double },
		{ "AVX2", 32, CHAINS * 16, avx2_single },
		{ "AVX2", 64, CHAINS * 8, avx2_double },
		{ "AVX-512", 32, CHAINS * 32, avx512_single },
		{ "AVX-512", 64, CHAINS * 16, avx512_double },
	};

	return index / 2 <= widest() ? &kernels[index] : NULL;
}

void lsk_load_kernel_run(const char *begin, const char *end, uint64_t rounds)
{
	const char *at;

	if (widest() == 2)
		LOADS("vmovaps", "zmm", 64, "vzeroupper");
	else if (widest() == 1)
		LOADS("vmovaps", "ymm", 32, "vzeroupper");
	else
		LOADS("movaps", "xmm", 16, "");
}
