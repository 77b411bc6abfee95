// SPDX-License-Identifier: GPL-2.0
/*
 * The calling thread reads segments into a queue of jobs, and takes the results in the same order.
 * Symbols are not thread-safe, so it holds their lock except while it waits for a job.
 */
#include "pt/decoder.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/cpuset.h"
#include "base/libraries.h"
#include "pt/walker.h"

#define WORKERS_MAX	32
#define JOBS_PER_WORKER 4
#define SUSPENSIONS_MAX 8

struct job {
	struct lsk_segment segment;
	struct lsk_pt_walk walk;
	size_t next_slice;
	sem_t done;
};

struct worker {
	struct lsk_pt_decoder *decoder;
	struct lsk_pt_walker *walker;
	pthread_t thread;
};

/* Straight code that was cut in two, by an interrupt or by the end of a segment. */
struct thread {
	size_t count;
	struct suspension {
		uint64_t resumes_at;
		const struct lsk_frame *start;
	} suspended[SUSPENSIONS_MAX];
};

struct lsk_pt_decoder {
	struct lsk_symbols *symbols;
	struct lsk_segments segments;
	struct lsk_pt_shared shared;
	struct lsk_map threads;

	size_t nr_workers;
	struct worker workers[WORKERS_MAX];
	struct job *queue[WORKERS_MAX * JOBS_PER_WORKER];
	size_t queue_size;
	size_t added;
	atomic_size_t started;
	size_t finished;
	sem_t waiting;
	LSK_VEC(struct job *) decoded; /* Decoded, but another CPU may have earlier slices. */
	LSK_VEC(struct job *) spare;
};

const char *lsk_pt_kind_name(enum lsk_pt_kind kind)
{
	static const char *const names[LSK_PT_KINDS] = {
		[LSK_PT_NO_BRANCH] = "none",
		[LSK_PT_CONDITIONAL] = "conditional",
		[LSK_PT_JUMP] = "jump",
		[LSK_PT_CALL] = "call",
		[LSK_PT_RETURN] = "return",
		[LSK_PT_SYSCALL] = "syscall",
		[LSK_PT_FAR] = "far",
		[LSK_PT_INTERRUPT] = "interrupt",
		[LSK_PT_BEGIN] = "begin",
		[LSK_PT_OVERFLOW] = "overflow",
		[LSK_PT_LOST] = "lost",
		[LSK_PT_NO_CODE] = "no_code",
		[LSK_PT_DECODE_ERROR] = "misfit", /* A documented JSON name. */
	};

	return names[kind];
}

/* A NULL job ends it. */
static void *worker_run(void *data)
{
	struct worker *worker = data;
	struct lsk_pt_decoder *decoder = worker->decoder;

	for (;;) {
		struct job *job;

		while (sem_wait(&decoder->waiting))
			continue;
		job = decoder->queue[decoder->started++ % decoder->queue_size];
		if (!job)
			return NULL;
		lsk_pt_walker_run(worker->walker, &job->segment, &job->walk);
		sem_post(&job->done);
	}
}

static void job_add(struct lsk_pt_decoder *decoder, struct job *job)
{
	decoder->queue[decoder->added++ % decoder->queue_size] = job;
	sem_post(&decoder->waiting);
}

static int workers_start(struct lsk_pt_decoder *decoder, const struct lsk_described_trace *trace)
{
	struct lsk_cpuset cpus;
	size_t wanted = lsk_cpuset_get_affinity(&cpus, 0) ? 1 : lsk_cpuset_count(&cpus);
	int error = 0;

	wanted = LSK_MIN(wanted, WORKERS_MAX);
	decoder->queue_size = wanted * JOBS_PER_WORKER;
	while (!error && decoder->nr_workers < wanted) {
		struct worker *worker = &decoder->workers[decoder->nr_workers];

		worker->decoder = decoder;
		worker->walker = lsk_pt_walker_new(&decoder->shared, trace);
		error = pthread_create(&worker->thread, NULL, worker_run, worker);
		if (error)
			lsk_pt_walker_free(worker->walker);
		else
			decoder->nr_workers++;
	}
	return decoder->nr_workers ?
		       0 :
		       lsk_fail(LSK_ERR_SYSTEM, "cannot start a thread: %s", strerror(error));
}

struct lsk_pt_decoder *lsk_pt_decoder_open(struct lsk_stream *stream, struct lsk_symbols *symbols)
{
	struct lsk_pt_decoder *decoder = lsk_alloc(sizeof(*decoder));

	decoder->symbols = symbols;
	decoder->shared.sections.stream = stream;
	sem_init(&decoder->waiting, 0, 0);
	pthread_mutex_init(&decoder->shared.lock, NULL);
	pthread_mutex_lock(&decoder->shared.lock);
	if (lsk_segments_open(&decoder->segments, stream) ||
	    lsk_library_require(LSK_LIBRARY_IPT, "decoding a trace") ||
	    lsk_library_require(LSK_LIBRARY_ZYDIS, "decoding a trace") ||
	    workers_start(decoder, &lsk_stream_description(stream)->trace)) {
		lsk_pt_decoder_close(decoder);
		return NULL;
	}
	lsk_pt_mappings_read(&decoder->shared.mappings, stream, symbols);
	return decoder;
}

void lsk_pt_decoder_close(struct lsk_pt_decoder *decoder)
{
	if (!decoder)
		return;
	for (size_t i = 0; i < decoder->nr_workers; i++)
		job_add(decoder, NULL);
	for (size_t i = 0; i < decoder->nr_workers; i++) {
		pthread_join(decoder->workers[i].thread, NULL);
		lsk_pt_walker_free(decoder->workers[i].walker);
	}
	lsk_vec_for_each(job, &decoder->spare) {
		lsk_vec_free(&(*job)->walk.steps);
		lsk_vec_free(&(*job)->walk.slices);
		free(*job);
	}
	lsk_vec_free(&decoder->spare);
	lsk_vec_free(&decoder->decoded);
	pthread_mutex_unlock(&decoder->shared.lock);
	lsk_pt_sections_free(&decoder->shared.sections);
	lsk_pt_mappings_free(&decoder->shared.mappings);
	lsk_segments_close(&decoder->segments);
	free(decoder);
}

const struct lsk_frame *lsk_pt_decoder_frame(struct lsk_pt_decoder *decoder,
					     const struct lsk_pt_location *location,
					     uint64_t distance)
{
	if (location->binary)
		return &lsk_binary_site(location->binary, location->offset + distance, false)
				->frame;
	if (!location->address)
		return NULL;
	return lsk_symbols_frame(decoder->symbols, LSK_ID_HIDDEN, location->address + distance);
}

static void block_name(struct lsk_pt_decoder *decoder, struct lsk_pt_block *block)
{
	block->start.frame = lsk_pt_decoder_frame(decoder, &block->start, 0);
	block->from.frame = lsk_pt_decoder_frame(decoder, &block->from, 0);
	block->to.frame = lsk_pt_decoder_frame(decoder, &block->to, 0);
	block->named = true;
}

static const struct lsk_frame *start_resume(struct thread *thread, const struct lsk_pt_block *block)
{
	for (size_t i = thread->count; i--;) {
		if (thread->suspended[i].resumes_at == block->start.address) {
			thread->count = i;
			return thread->suspended[i].start;
		}
	}
	return block->start.frame;
}

static void start_suspend(struct thread *thread, const struct lsk_pt_step *step)
{
	const struct lsk_pt_block *block = step->block;

	if (thread->count == SUSPENSIONS_MAX) {
		thread->count--;
		memmove(thread->suspended, thread->suspended + 1,
			thread->count * sizeof(*thread->suspended));
	}
	thread->suspended[thread->count++] =
		(struct suspension){ block->from.address + block->length, step->start };
}

static void slice_complete(struct lsk_pt_decoder *decoder, const struct lsk_pt_slice *slice)
{
	struct thread *thread = lsk_map_object(&decoder->threads, slice->tid, sizeof(*thread));
	bool may_resume = true;

	for (struct lsk_pt_step *step = slice->steps; step < slice->steps + slice->count; step++) {
		struct lsk_pt_block *block = step->block;

		if (!block->named)
			block_name(decoder, block);
		step->start = may_resume ? start_resume(thread, block) : block->start.frame;
		may_resume = block->kind >= LSK_PT_SYSCALL || block->leaves;
		if (lsk_pt_block_is_gap(block))
			thread->count = 0;
		else if ((block->kind == LSK_PT_NO_BRANCH && !block->leaves) ||
			 block->kind == LSK_PT_INTERRUPT ||
			 (block->kind == LSK_PT_SYSCALL && block->leaves))
			start_suspend(thread, step);
	}
}

struct run {
	struct lsk_pt_span span;
	const struct lsk_pt_visitor *visitor;
	struct lsk_pt_totals *totals;
	bool over;
};

/* A gap that begins before the span is kept if it lasts into the span. */
static void slice_clip(struct lsk_pt_slice *slice, const struct lsk_pt_span *span)
{
	while (slice->count && slice->steps[0].time < span->from) {
		if (lsk_pt_block_is_gap(slice->steps[0].block) &&
		    (slice->count == 1 || slice->steps[1].time > span->from)) {
			slice->steps[0].time = span->from;
			break;
		}
		slice->flags = 0;
		slice->steps++;
		slice->count--;
	}
	while (slice->count && slice->steps[slice->count - 1].time > span->until)
		slice->count--;
}

static bool thread_is_wanted(const struct run *run, uint32_t tid)
{
	return run->span.tid == LSK_PT_ANY_THREAD || tid == run->span.tid || tid == LSK_ID_HIDDEN;
}

static void slice_deliver(struct lsk_pt_decoder *decoder, struct run *run,
			  struct lsk_pt_slice slice)
{
	const struct lsk_pt_visitor *visitor = run->visitor;
	struct lsk_pt_totals *totals = run->totals;

	if (run->over || !thread_is_wanted(run, slice.tid) ||
	    (visitor->wants && !visitor->wants(visitor->context, &slice)))
		return;
	slice_complete(decoder, &slice);
	slice_clip(&slice, &run->span);
	if (!slice.count)
		return;

	for (size_t i = 0; i < slice.count; i++) {
		totals->blocks[slice.steps[i].block->kind]++;
		totals->instructions += slice.steps[i].block->instructions;
	}
	totals->first_time = LSK_MIN(totals->first_time ?: UINT64_MAX, slice.steps[0].time);
	totals->last_time = LSK_MAX(totals->last_time, slice.steps[slice.count - 1].time);
	run->over = !visitor->visit(visitor->context, &slice);
}

static uint64_t job_time(const struct job *job)
{
	const struct lsk_pt_slice *slice = &job->walk.slices.items[job->next_slice];

	return slice->count && job->next_slice ? slice->steps[0].time : job->segment.head.begin;
}

/* Nothing that is still to be decoded begins before @horizon. */
static void decoded_deliver(struct lsk_pt_decoder *decoder, struct run *run, uint64_t horizon)
{
	while (decoder->decoded.count) {
		struct job **first = decoder->decoded.items, *job;

		lsk_vec_for_each(other, &decoder->decoded) {
			if (job_time(*other) < job_time(*first))
				first = other;
		}
		job = *first;
		if (job_time(job) > horizon)
			return;
		slice_deliver(decoder, run, job->walk.slices.items[job->next_slice++]);
		if (job->next_slice < job->walk.slices.count)
			continue;
		decoder->decoded.count--;
		memmove(first, first + 1,
			(decoder->decoded.items + decoder->decoded.count - first) * sizeof(*first));
		lsk_vec_push(&decoder->spare, job);
	}
}

static void queue_fill(struct lsk_pt_decoder *decoder, const struct run *run)
{
	struct lsk_segment segment;

	while (!run->over && decoder->added - decoder->finished < decoder->queue_size &&
	       lsk_segments_next(&decoder->segments, &segment)) {
		struct job *job;

		if (!segment.nr_owners && !thread_is_wanted(run, segment.head.tid)) {
			free(segment.bytes);
			continue;
		}
		job = decoder->spare.count ? decoder->spare.items[--decoder->spare.count] :
					     lsk_alloc(sizeof(*job));
		job->segment = segment;
		job->next_slice = 0;
		sem_init(&job->done, 0, 0);
		job_add(decoder, job);
	}
}

static void job_await(struct lsk_pt_decoder *decoder)
{
	struct job *job = decoder->queue[decoder->finished++ % decoder->queue_size];

	pthread_mutex_unlock(&decoder->shared.lock);
	while (sem_wait(&job->done))
		continue;
	pthread_mutex_lock(&decoder->shared.lock);
	free(job->segment.bytes);
	lsk_vec_push(&decoder->decoded, job);
}

void lsk_pt_decoder_run(struct lsk_pt_decoder *decoder, struct lsk_pt_span span,
			const struct lsk_pt_visitor *visitor, struct lsk_pt_totals *totals)
{
	struct run run = { span, visitor, totals, false };

	lsk_segments_select(&decoder->segments, span.from, span.until);
	queue_fill(decoder, &run);
	while (decoder->finished < decoder->added) {
		uint64_t horizon = UINT64_MAX;

		job_await(decoder);
		queue_fill(decoder, &run);
		if (decoder->finished < decoder->added)
			horizon = decoder->queue[decoder->finished % decoder->queue_size]
					  ->segment.head.begin;
		decoded_deliver(decoder, &run, horizon);
	}
	lsk_map_free_full(&decoder->threads, free);
}

static uint64_t blocks_sum(const struct lsk_pt_totals *totals, size_t first, size_t past)
{
	uint64_t sum = 0;

	for (size_t kind = first; kind < past; kind++)
		sum += totals->blocks[kind];
	return sum;
}

uint64_t lsk_pt_totals_branches(const struct lsk_pt_totals *totals)
{
	return blocks_sum(totals, LSK_PT_CONDITIONAL, LSK_PT_FIRST_GAP);
}

uint64_t lsk_pt_totals_gaps(const struct lsk_pt_totals *totals)
{
	return blocks_sum(totals, LSK_PT_FIRST_GAP, LSK_PT_KINDS);
}
