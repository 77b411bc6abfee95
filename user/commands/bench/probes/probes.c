// SPDX-License-Identifier: GPL-2.0
#include "commands/bench/probes/probes.h"

#include <math.h>

#include "base/containers/map.h"
#include "commands/bench/probes/cores.h"
#include "commands/bench/run.h"

#define RUNS	   11
#define LINE_BYTES 64
#define PAGE_BYTES 4096
#define LEVELS_MAX 4

/* A neighbour can slow a CPU for a while, so all points are measured in turn, so many times. */
#define ROUNDS		    5
#define UNROLL		    50
#define REPEATED_BYTES_MOST (16 << 20)

#define CACHE_BYTES_LEAST (4 << 10)
#define CACHE_BYTES_MOST  (256 << 20)
#define TLB_PAGES_LEAST	  8
#define TLB_PAGES_MOST	  16384
#define WINDOW_STEP	  16
#define WINDOW_MOST	  1200
/* The two chains take twice as long once they no longer overlap, less what the NOPs hide. */
#define WINDOW_RISE_LEAST 1.15
#define WINDOW_RISEN	  0.95

const char *const lsk_probe_names[LSK_PROBES] = {
	[LSK_PROBE_CACHE] = "cache",	       [LSK_PROBE_TLB] = "tlb",
	[LSK_PROBE_WINDOW] = "window",	       [LSK_PROBE_MISPREDICT] = "mispredict",
	[LSK_PROBE_FORWARDING] = "forwarding", [LSK_PROBE_CORES] = "cores",
};

/* The word after the first pointer has where the chase has come to. */
static const struct lsk_snippet_source chase = { "mov rax, [r14 + 8]", "mov rax, [rax]",
						 .finish = "mov [r14 + 8], rax" };

typedef LSK_VEC(struct lsk_experiment) experiment_vec;

static int experiment_prepare(struct lsk_experiment *experiment, struct lsk_snippet_source source,
			      int cpu)
{
	source.name = "N";
	source.value = experiment->value;
	experiment->cpu = cpu;
	experiment->unroll = experiment->unroll ?: UNROLL;
	experiment->scratch_register = lsk_register_find("r14");
	experiment->scratch_bytes = experiment->scratch_bytes ?: PAGE_BYTES;
	return lsk_snippet_assemble(&experiment->snippet, &source);
}

static size_t experiment_rounds(const struct lsk_experiment *experiment)
{
	return experiment->scratch_bytes > REPEATED_BYTES_MOST ? 1 : ROUNDS;
}

/* Adds a point of cycles for each, and frees @experiments. */
static int points_add(struct lsk_curve *curve, experiment_vec *experiments,
		      const struct lsk_snippet_source *source, int cpu)
{
	const struct lsk_bench_method method = { .runs = RUNS };
	g_autofree double *values = lsk_alloc_array(experiments->count * ROUNDS, sizeof(*values));
	int err = 0;

	for (size_t i = 0; !err && i < experiments->count; i++)
		err = experiment_prepare(&experiments->items[i], *source, cpu);
	for (size_t round = 0; round < ROUNDS; round++) {
		for (size_t i = 0; !err && i < experiments->count; i++) {
			struct lsk_bench_result result;

			if (round >= experiment_rounds(&experiments->items[i]))
				continue;
			err = lsk_bench_measure(&result, &experiments->items[i], &method);
			values[i * ROUNDS + round] = err ? NAN : result.series.items[0].low;
			lsk_bench_result_free(&result);
		}
	}
	lsk_vec_for_each(experiment, experiments) {
		const double *own = &values[(experiment - experiments->items) * ROUNDS];

		lsk_vec_push(
			&curve->points,
			(struct lsk_point){ (double)experiment->value,
					    lsk_reals_low(own, experiment_rounds(experiment)) });
		lsk_snippet_free(&experiment->snippet);
	}
	lsk_vec_free(experiments);
	return err;
}

/* With N from @first to @last. */
static int range_add(struct lsk_curve *curve, const struct lsk_snippet_source *source, int cpu,
		     struct lsk_experiment first, long long last, long long step)
{
	experiment_vec experiments = { 0 };

	for (; first.value <= last; first.value += step)
		lsk_vec_push(&experiments, first);
	return points_add(curve, &experiments, source, cpu);
}

/* With a page between them, the lines are spread over the cache's sets. */
static void **chase_slot(char *scratch, size_t index, size_t stride)
{
	return (void **)(scratch + index * stride + index * LINE_BYTES % stride);
}

/* One cycle through all in a random order, which no prefetcher can follow. */
static void chase_fill(char *scratch, size_t count, size_t stride)
{
	g_autofree uint32_t *order = lsk_alloc_array(count, sizeof(*order));

	for (size_t i = 1; i < count; i++) {
		size_t other = 1 + lsk_hash_u64(lsk_hash_u64(i)) % i;

		order[i] = order[other];
		order[other] = i;
	}
	/* Written in the chase's order, they leave the caches as a lap of it would. */
	for (size_t i = 0; i < count; i++)
		*chase_slot(scratch, order[i], stride) =
			chase_slot(scratch, order[(i + 1) % count], stride);
	((void **)scratch)[1] = scratch;
}

static void bytes_fill(void *scratch, long long bytes)
{
	chase_fill(scratch, bytes / LINE_BYTES, LINE_BYTES);
}

static void lines_fill(void *scratch, long long lines)
{
	chase_fill(scratch, lines, LINE_BYTES);
}

static void pages_fill(void *scratch, long long pages)
{
	chase_fill(scratch, pages, PAGE_BYTES);
}

/* 4, 6, 8, 12, 16 and so on. */
static long long size_next(long long size)
{
	return size & (size - 1) ? size / 3 * 4 : size / 2 * 3;
}

static int cache_probe(struct lsk_curve *curve, int cpu)
{
	struct lsk_plateau levels[LEVELS_MAX];
	experiment_vec experiments = { 0 };
	size_t count;
	int err;

	*curve = (struct lsk_curve){ .title = "A load's latency, by the size of a random chase",
				     "bytes",
				     "cycles",
				     .is_logarithmic = true };
	for (long long bytes = CACHE_BYTES_LEAST; bytes <= CACHE_BYTES_MOST;
	     bytes = size_next(bytes))
		lsk_vec_push(&experiments, (struct lsk_experiment){ .scratch_bytes = bytes,
								    .fill = bytes_fill,
								    .value = bytes });
	err = points_add(curve, &experiments, &chase, cpu);
	count = err ? 0 : lsk_curve_find_plateaus(curve, levels, LEVELS_MAX);
	for (size_t i = 0; i < count; i++) {
		lsk_curve_add_value(curve, lsk_format("L%zu size", i + 1), levels[i].end, "bytes");
		lsk_curve_add_value(curve,
				    i + 1 < count ? lsk_format("L%zu latency", i + 1) :
						    lsk_strdup("Latency beyond"),
				    levels[i].y, "cycles");
	}
	return err;
}

static int tlb_probe(struct lsk_curve *curve, int cpu)
{
	experiment_vec spread = { 0 }, packed = { 0 };
	struct lsk_plateau levels[LEVELS_MAX - 1];
	struct lsk_curve cached = { 0 };
	size_t count;
	int err;

	*curve = (struct lsk_curve){
		.title = "A load's latency over 4 KiB pages, less what the cache's misses add",
		"pages",
		"cycles",
		.is_logarithmic = true
	};
	for (long long pages = TLB_PAGES_LEAST; pages <= TLB_PAGES_MOST; pages = size_next(pages)) {
		lsk_vec_push(&packed, (struct lsk_experiment){ .scratch_bytes = pages * LINE_BYTES,
							       .fill = lines_fill,
							       .value = pages });
		lsk_vec_push(&spread, (struct lsk_experiment){ .scratch_bytes = pages * PAGE_BYTES,
							       .has_small_pages = true,
							       .fill = pages_fill,
							       .value = pages });
	}
	err = points_add(&cached, &packed, &chase, cpu);
	if (!err)
		err = points_add(curve, &spread, &chase, cpu);
	lsk_vec_free(&spread);
	for (size_t i = 0; !err && i < cached.points.count; i++)
		curve->points.items[i].y -= cached.points.items[i].y - cached.points.items[0].y;
	lsk_curve_free(&cached);
	count = err ? 0 : lsk_curve_find_plateaus(curve, levels, LSK_ARRAY_SIZE(levels));
	for (size_t i = 0; i + 1 < count; i++) {
		lsk_curve_add_value(curve, lsk_format("L%zu TLB size", i + 1), levels[i].end,
				    "pages");
		lsk_curve_add_value(curve, lsk_format("L%zu TLB miss", i + 1),
				    levels[i + 1].y - levels[0].y, "cycles");
	}
	return err;
}

/* Two slow chains overlap for as long as the window holds both, and the NOPs between. */
static int window_probe(struct lsk_curve *curve, int cpu)
{
	static const struct lsk_snippet_source source = {
		"mov eax, 3; cvtsi2sd xmm0, eax",
		.body = "lfence\n"
			"movaps xmm1, xmm0; .rept 24; sqrtsd xmm1, xmm1; .endr\n"
			".rept N; nop; .endr\n"
			"movaps xmm2, xmm0; .rept 24; sqrtsd xmm2, xmm2; .endr",
	};
	double most = WINDOW_RISE_LEAST, size = NAN;
	int err;

	*curve = (struct lsk_curve){ .title = "Two slow chains, by the NOPs between them",
				     "NOPs",
				     "cycles" };
	err = range_add(curve, &source, cpu,
			(struct lsk_experiment){ .unroll = 1, .value = WINDOW_STEP }, WINDOW_MOST,
			WINDOW_STEP);
	for (size_t i = 2; !err && i + 2 < curve->points.count; i++) {
		const struct lsk_point *point = &curve->points.items[i];
		double rise = fmin(point[1].y, point[2].y) / fmax(point[-1].y, point[-2].y);

		if (rise > most) {
			most = rise;
			size = point->y < WINDOW_RISEN * point[1].y ? point[1].x : point->x;
		}
	}
	lsk_curve_add_value(curve, lsk_strdup("Reorder window"), size, "NOPs");
	return err;
}

static int mispredict_probe(struct lsk_curve *curve, int cpu)
{
	/* The generator goes on from run to run, so that the predictor cannot learn it. */
	static const struct lsk_snippet_source source = {
		"mov rbx, [r14]; mov r8, 6364136223846793005; mov r9, N * 184467440737095516",
		"imul rbx, r8; inc rbx; cmp rbx, r9; jb 1f; nop; 1:",
		.finish = "mov [r14], rbx",
	};
	const struct lsk_point *points;
	int err;

	*curve = (struct lsk_curve){ .title = "A random branch, by how often it is taken",
				     "percent",
				     "cycles" };
	err = range_add(curve, &source, cpu, (struct lsk_experiment){ .value = 0 }, 100, 10);
	if (err)
		return err;
	/* At even odds, half are mispredicted. */
	points = curve->points.items;
	lsk_curve_add_value(curve, lsk_strdup("Mispredicted branch"),
			    2 * points[5].y - points[0].y - points[10].y, "cycles");
	return 0;
}

static int forwarding_probe(struct lsk_curve *curve, int cpu)
{
	static const struct lsk_snippet_source source = {
		.body = "mov [r14], rax; mov rax, [r14 + N]"
	};
	double failed[sizeof(uint64_t) - 1];
	int err;

	*curve = (struct lsk_curve){ .title = "A store and a load of 8 bytes, by the load's offset",
				     "bytes",
				     "cycles" };
	err = range_add(curve, &source, cpu, (struct lsk_experiment){ .value = 0 },
			sizeof(uint64_t), 1);
	if (err)
		return err;
	for (size_t i = 0; i < LSK_ARRAY_SIZE(failed); i++)
		failed[i] = curve->points.items[i + 1].y;
	lsk_curve_add_value(curve, lsk_strdup("Forwarded store"), curve->points.items[0].y,
			    "cycles");
	lsk_curve_add_value(curve, lsk_strdup("Unforwarded store"),
			    lsk_reals_median(failed, LSK_ARRAY_SIZE(failed)), "cycles");
	return 0;
}

int lsk_probe_run(struct lsk_curve *curve, enum lsk_probe probe, int cpu)
{
	static int (*const probes[LSK_PROBES])(struct lsk_curve * curve, int cpu) = {
		cache_probe,	  tlb_probe,	    window_probe,
		mispredict_probe, forwarding_probe, lsk_cores_probe,
	};
	int err = probes[probe](curve, cpu);

	curve->name = lsk_probe_names[probe];
	return err;
}
