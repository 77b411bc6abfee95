// SPDX-License-Identifier: GPL-2.0
/*
 * Arithmetic of known intensity. Each array is twice the size of the rig's last-level cache, unless
 * a dot product is given a smaller size.
 */

#include <err.h>
#include <string.h>
#include <sys/mman.h>

#include "../workload.h"

#define USAGE "dot|dot64|axpy|matmul ROUNDS [BYTES]"

#define ELEMENTS (1U << 20)
#define ORDER	 128
#define BLOCK	 32

typedef float vector __attribute__((vector_size(16)));
typedef double vector64 __attribute__((vector_size(16)));

#define LANES (sizeof(vector) / sizeof(float))

/* 2 operations for the 8 bytes that it reads. */
static LSK_NAMED float dot(const vector *x, const vector *y, size_t bytes)
{
	vector sum = { 0 };

	for (size_t i = 0; i < bytes / sizeof(*x); i++)
		sum += x[i] * y[i];
	return sum[0] + sum[1] + sum[2] + sum[3];
}

/* 2 operations for 16 bytes. */
static LSK_NAMED double dot64(const vector64 *x, const vector64 *y, size_t bytes)
{
	vector64 sum = { 0 };

	for (size_t i = 0; i < bytes / sizeof(*x); i++)
		sum += x[i] * y[i];
	return sum[0] + sum[1];
}

/* 2 operations for 8 bytes read and 4 written. */
static LSK_NAMED void axpy(float a, const vector *x, vector *y)
{
	for (size_t i = 0; i < ELEMENTS / LANES; i++)
		y[i] += a * x[i];
}

static inline void block_multiply(const float *a, const float *b, float *c)
{
	for (size_t i = 0; i < BLOCK; i++)
		for (size_t k = 0; k < BLOCK; k++)
			for (size_t j = 0; j < BLOCK; j += LANES)
				*(vector *)&c[i * ORDER + j] +=
					a[i * ORDER + k] * *(const vector *)&b[k * ORDER + j];
}

static LSK_NAMED void matmul(const float *a, const float *b, float *c)
{
	for (size_t i = 0; i < ORDER; i += BLOCK)
		for (size_t k = 0; k < ORDER; k += BLOCK)
			for (size_t j = 0; j < ORDER; j += BLOCK)
				block_multiply(a + i * ORDER + k, b + k * ORDER + j,
					       c + i * ORDER + j);
}

int main(int argc, char **argv)
{
	float *x = mmap(NULL, 2 * sizeof(*x) * ELEMENTS, PROT_READ | PROT_WRITE,
			MAP_PRIVATE | MAP_ANONYMOUS | MAP_POPULATE, -1, 0);
	float *y = x + ELEMENTS;
	size_t bytes = argc == 4 ? lsk_amount_parse(argv[3], USAGE) : sizeof(*x) * ELEMENTS;

	if (x == MAP_FAILED)
		err(1, "mmap");
	if (argc < 3 || argc > 4 || bytes > sizeof(*x) * ELEMENTS)
		lsk_usage_exit(USAGE);
	for (uint64_t rounds = lsk_amount_parse(argv[2], USAGE); rounds; rounds--) {
		if (strcmp(argv[1], "dot") == 0)
			dot((vector *)x, (vector *)y, bytes);
		else if (strcmp(argv[1], "dot64") == 0)
			dot64((vector64 *)x, (vector64 *)y, bytes);
		else if (strcmp(argv[1], "axpy") == 0)
			axpy(2, (vector *)x, (vector *)y);
		else if (strcmp(argv[1], "matmul") == 0)
			matmul(x, x + (size_t)ORDER * ORDER, y);
		else
			lsk_usage_exit(USAGE);
	}
	return 0;
}
