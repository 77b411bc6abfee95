// SPDX-License-Identifier: GPL-2.0
/*
 * The calling thread reads segments into a queue of jobs, and takes the results in the same order.
 * Symbols are not made for threads, so it holds their lock except while it waits for a job.
 */
#include "pt/replay.h"

#include <semaphore.h>
#include <stdatomic.h>
#include <string.h>

#include "base/cpuset.h"
#include "pt/walker.h"

#define WORKERS_MAX	32
#define JOBS_PER_WORKER 4
#define SUSPENSIONS_MAX 8

struct job {
	struct lsk_segment segment;
	struct lsk_walk walk;
	size_t next_burst;
	sem_t done;
};

struct worker {
	struct lsk_replay *replay;
	struct lsk_walker *walker;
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

struct lsk_replay {
	struct lsk_symbols *symbols;
	struct lsk_segments segments;
	struct lsk_codebase codebase;
	struct lsk_map threads;

	size_t nr_workers;
	struct worker workers[WORKERS_MAX];
	struct job *queue[WORKERS_MAX * JOBS_PER_WORKER];
	size_t queue_size;
	size_t added;
	atomic_size_t started;
	size_t finished;
	sem_t waiting;
	LSK_VEC(struct job *) ripe; /* Decoded, but another CPU may have earlier bursts. */
	LSK_VEC(struct job *) spare;
};

const char *lsk_move_kind_name(enum lsk_move_kind kind)
{
	static const char *const names[LSK_MOVE_KINDS] = {
		[LSK_MOVE_NONE] = "none",     [LSK_MOVE_CONDITIONAL] = "conditional",
		[LSK_MOVE_JUMP] = "jump",     [LSK_MOVE_CALL] = "call",
		[LSK_MOVE_RETURN] = "return", [LSK_MOVE_SYSCALL] = "syscall",
		[LSK_MOVE_FAR] = "far",	      [LSK_MOVE_INTERRUPT] = "interrupt",
		[LSK_MOVE_BEGIN] = "begin",   [LSK_MOVE_OVERFLOW] = "overflow",
		[LSK_MOVE_LOST] = "lost",     [LSK_MOVE_NO_CODE] = "no_code",
		[LSK_MOVE_MISFIT] = "misfit",
	};

	return names[kind];
}

/* A NULL job ends it. */
static void *worker_run(void *data)
{
	struct worker *worker = data;
	struct lsk_replay *replay = worker->replay;

	for (;;) {
		struct job *job;

		while (sem_wait(&replay->waiting))
			continue;
		job = replay->queue[replay->started++ % replay->queue_size];
		if (!job)
			return NULL;
		lsk_walker_run(worker->walker, &job->segment, &job->walk);
		sem_post(&job->done);
	}
}

static void job_add(struct lsk_replay *replay, struct job *job)
{
	replay->queue[replay->added++ % replay->queue_size] = job;
	sem_post(&replay->waiting);
}

static int workers_start(struct lsk_replay *replay, const struct lsk_described_trace *trace)
{
	struct lsk_cpuset cpus;
	size_t wanted = lsk_cpuset_get_affinity(&cpus, 0) ? 1 : lsk_cpuset_count(&cpus);
	int error = 0;

	wanted = LSK_MIN(wanted, WORKERS_MAX);
	replay->queue_size = wanted * JOBS_PER_WORKER;
	while (!error && replay->nr_workers < wanted) {
		struct worker *worker = &replay->workers[replay->nr_workers];

		worker->replay = replay;
		worker->walker = lsk_walker_new(&replay->codebase, trace);
		error = pthread_create(&worker->thread, NULL, worker_run, worker);
		if (error)
			lsk_walker_free(worker->walker);
		else
			replay->nr_workers++;
	}
	return replay->nr_workers ?
		       0 :
		       lsk_fail(LSK_ERR_SYSTEM, "cannot start a thread: %s", strerror(error));
}

struct lsk_replay *lsk_replay_open(struct lsk_stream *stream, struct lsk_symbols *symbols)
{
	struct lsk_replay *replay = lsk_alloc(sizeof(*replay));

	replay->symbols = symbols;
	replay->codebase.texts.stream = stream;
	sem_init(&replay->waiting, 0, 0);
	pthread_mutex_init(&replay->codebase.lock, NULL);
	pthread_mutex_lock(&replay->codebase.lock);
	if (lsk_segments_open(&replay->segments, stream) ||
	    workers_start(replay, &lsk_stream_description(stream)->trace)) {
		lsk_replay_close(replay);
		return NULL;
	}
	lsk_history_read(&replay->codebase.history, stream, symbols);
	return replay;
}

void lsk_replay_close(struct lsk_replay *replay)
{
	if (!replay)
		return;
	for (size_t i = 0; i < replay->nr_workers; i++)
		job_add(replay, NULL);
	for (size_t i = 0; i < replay->nr_workers; i++) {
		pthread_join(replay->workers[i].thread, NULL);
		lsk_walker_free(replay->workers[i].walker);
	}
	lsk_vec_for_each(job, &replay->spare) {
		lsk_vec_free(&(*job)->walk.hops);
		lsk_vec_free(&(*job)->walk.bursts);
		free(*job);
	}
	lsk_vec_free(&replay->spare);
	lsk_vec_free(&replay->ripe);
	pthread_mutex_unlock(&replay->codebase.lock);
	lsk_texts_free(&replay->codebase.texts);
	lsk_history_free(&replay->codebase.history);
	lsk_segments_close(&replay->segments);
	free(replay);
}

const struct lsk_frame *lsk_replay_frame(struct lsk_replay *replay, const struct lsk_spot *spot,
					 uint64_t distance)
{
	if (spot->binary)
		return &lsk_binary_site(spot->binary, spot->offset + distance, false)->frame;
	if (!spot->address)
		return NULL;
	return lsk_symbols_frame(replay->symbols, LSK_ID_HIDDEN, spot->address + distance);
}

static void move_name(struct lsk_replay *replay, struct lsk_move *move)
{
	move->start.frame = lsk_replay_frame(replay, &move->start, 0);
	move->from.frame = lsk_replay_frame(replay, &move->from, 0);
	move->to.frame = lsk_replay_frame(replay, &move->to, 0);
	move->named = true;
}

static const struct lsk_frame *start_resume(struct thread *thread, const struct lsk_move *move)
{
	for (size_t i = thread->count; i--;) {
		if (thread->suspended[i].resumes_at == move->start.address) {
			thread->count = i;
			return thread->suspended[i].start;
		}
	}
	return move->start.frame;
}

static void start_suspend(struct thread *thread, const struct lsk_hop *hop)
{
	const struct lsk_move *move = hop->move;

	if (thread->count == SUSPENSIONS_MAX) {
		thread->count--;
		memmove(thread->suspended, thread->suspended + 1,
			thread->count * sizeof(*thread->suspended));
	}
	thread->suspended[thread->count++] =
		(struct suspension){ move->from.address + move->length, hop->start };
}

static void burst_complete(struct lsk_replay *replay, const struct lsk_burst *burst)
{
	struct lsk_map_entry *entry = lsk_map_insert(&replay->threads, burst->tid);
	struct thread *thread = entry->pointer = entry->pointer ?: lsk_alloc(sizeof(*thread));
	bool may_resume = true;

	for (struct lsk_hop *hop = burst->hops; hop < burst->hops + burst->count; hop++) {
		struct lsk_move *move = hop->move;

		if (!move->named)
			move_name(replay, move);
		hop->start = may_resume ? start_resume(thread, move) : move->start.frame;
		may_resume = move->kind >= LSK_MOVE_SYSCALL || move->leaves;
		if (lsk_move_is_gap(move))
			thread->count = 0;
		else if ((move->kind == LSK_MOVE_NONE && !move->leaves) ||
			 move->kind == LSK_MOVE_INTERRUPT ||
			 (move->kind == LSK_MOVE_SYSCALL && move->leaves))
			start_suspend(thread, hop);
	}
}

struct run {
	struct lsk_replay_span span;
	const struct lsk_replay_visitor *visitor;
	struct lsk_replay_totals *totals;
	bool over;
};

/* A gap that begins before the span and is the last thing known reaches into it. */
static void burst_clip(struct lsk_burst *burst, const struct lsk_replay_span *span)
{
	while (burst->count && burst->hops[0].time < span->from) {
		if (lsk_move_is_gap(burst->hops[0].move) &&
		    (burst->count == 1 || burst->hops[1].time > span->from)) {
			burst->hops[0].time = span->from;
			break;
		}
		burst->flags = 0;
		burst->hops++;
		burst->count--;
	}
	while (burst->count && burst->hops[burst->count - 1].time > span->until)
		burst->count--;
}

static bool thread_is_wanted(const struct run *run, uint32_t tid)
{
	return run->span.tid == LSK_REPLAY_ANY_THREAD || tid == run->span.tid ||
	       tid == LSK_ID_HIDDEN;
}

static void burst_deliver(struct lsk_replay *replay, struct run *run, struct lsk_burst burst)
{
	const struct lsk_replay_visitor *visitor = run->visitor;
	struct lsk_replay_totals *totals = run->totals;

	if (run->over || !thread_is_wanted(run, burst.tid) ||
	    (visitor->wants && !visitor->wants(visitor->context, &burst)))
		return;
	burst_complete(replay, &burst);
	burst_clip(&burst, &run->span);
	if (!burst.count)
		return;

	for (size_t i = 0; i < burst.count; i++) {
		totals->moves[burst.hops[i].move->kind]++;
		totals->instructions += burst.hops[i].move->instructions;
	}
	totals->first_time = LSK_MIN(totals->first_time ?: UINT64_MAX, burst.hops[0].time);
	totals->last_time = LSK_MAX(totals->last_time, burst.hops[burst.count - 1].time);
	run->over = !visitor->visit(visitor->context, &burst);
}

static uint64_t job_time(const struct job *job)
{
	const struct lsk_burst *burst = &job->walk.bursts.items[job->next_burst];

	return burst->count && job->next_burst ? burst->hops[0].time : job->segment.head.begin;
}

/* Nothing that is still to be decoded begins before @horizon. */
static void ripe_deliver(struct lsk_replay *replay, struct run *run, uint64_t horizon)
{
	while (replay->ripe.count) {
		struct job **first = replay->ripe.items, *job;

		lsk_vec_for_each(other, &replay->ripe) {
			if (job_time(*other) < job_time(*first))
				first = other;
		}
		job = *first;
		if (job_time(job) > horizon)
			return;
		burst_deliver(replay, run, job->walk.bursts.items[job->next_burst++]);
		if (job->next_burst < job->walk.bursts.count)
			continue;
		replay->ripe.count--;
		memmove(first, first + 1,
			(replay->ripe.items + replay->ripe.count - first) * sizeof(*first));
		lsk_vec_push(&replay->spare, job);
	}
}

static void queue_fill(struct lsk_replay *replay, const struct run *run)
{
	struct lsk_segment segment;

	while (!run->over && replay->added - replay->finished < replay->queue_size &&
	       lsk_segments_next(&replay->segments, &segment)) {
		struct job *job;

		if (!segment.nr_owners && !thread_is_wanted(run, segment.head.tid)) {
			free(segment.bytes);
			continue;
		}
		job = replay->spare.count ? replay->spare.items[--replay->spare.count] :
					    lsk_alloc(sizeof(*job));
		job->segment = segment;
		job->next_burst = 0;
		sem_init(&job->done, 0, 0);
		job_add(replay, job);
	}
}

static void job_await(struct lsk_replay *replay)
{
	struct job *job = replay->queue[replay->finished++ % replay->queue_size];

	pthread_mutex_unlock(&replay->codebase.lock);
	while (sem_wait(&job->done))
		continue;
	pthread_mutex_lock(&replay->codebase.lock);
	free(job->segment.bytes);
	lsk_vec_push(&replay->ripe, job);
}

void lsk_replay_run(struct lsk_replay *replay, struct lsk_replay_span span,
		    const struct lsk_replay_visitor *visitor, struct lsk_replay_totals *totals)
{
	struct run run = { span, visitor, totals, false };

	lsk_segments_select(&replay->segments, span.from, span.until);
	queue_fill(replay, &run);
	while (replay->finished < replay->added) {
		uint64_t horizon = UINT64_MAX;

		job_await(replay);
		queue_fill(replay, &run);
		if (replay->finished < replay->added)
			horizon = replay->queue[replay->finished % replay->queue_size]
					  ->segment.head.begin;
		ripe_deliver(replay, &run, horizon);
	}
	lsk_map_for_each(entry, &replay->threads)
		free(entry->pointer);
	lsk_map_free(&replay->threads);
}

static uint64_t moves_sum(const struct lsk_replay_totals *totals, size_t first, size_t past)
{
	uint64_t sum = 0;

	for (size_t kind = first; kind < past; kind++)
		sum += totals->moves[kind];
	return sum;
}

uint64_t lsk_replay_branches(const struct lsk_replay_totals *totals)
{
	return moves_sum(totals, LSK_MOVE_CONDITIONAL, LSK_MOVE_FIRST_GAP);
}

uint64_t lsk_replay_gaps(const struct lsk_replay_totals *totals)
{
	return moves_sum(totals, LSK_MOVE_FIRST_GAP, LSK_MOVE_KINDS);
}
