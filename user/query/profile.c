// SPDX-License-Identifier: GPL-2.0
#include "query/profile.h"

#include <string.h>

#include "base/containers/intern.h"

#define MEMOS_MIN	 (1U << 16)
#define MEMOS_MAX	 (1U << 19)
#define MEMO_NUMBER_MASK (2 * MEMOS_MAX - 1)

#define UNNAMED_SAMPLES 20
#define UNNAMED_PART	20

/*
 * Equal samples add up here before they go to their bucket. In a large program that costs one
 * cache miss for each sample, whereas looking up its stack and its bucket costs six.
 */
struct memo {
	struct lsk_digest digest;
	uint64_t stitch_version; /* Valid until the symbols' is higher. */
	size_t bucket;
	struct lsk_tally tally;
	double squares;
};

struct builder {
	struct lsk_profile *profile;
	const struct lsk_reader *reader;
	lsk_event_sink *visit;
	void *context;
	unsigned int first_of_name[LSK_MAX_COUNTERS]; /* For each event. */
	/* Buckets, counted from 1: each stack's first by its id, and any others by all that they are of. */
	LSK_VEC(uint32_t) firsts;
	struct lsk_intern numbers;
	/* In the order in which they came, so that those of one phase of a program lie together. */
	LSK_VEC(struct memo) memos;
	/*
	 * A hash table of their numbers, counted from 1, with the spare bits taken from the digest.
	 * It stays in the cache, where a map is six times as large and costs a third of the time.
	 */
	uint32_t *memo_index;
	size_t most_memos;
	uint64_t samples; /* In the memos. */
};

static bool buckets_are_same(const struct lsk_profile_bucket *a, const struct lsk_profile_bucket *b)
{
	return a->event == b->event && a->pid == b->pid && a->tid == b->tid && a->comm == b->comm &&
	       a->cpu == b->cpu && a->time_ns == b->time_ns;
}

static size_t bucket_get(struct lsk_profile *profile, struct builder *builder,
			 const struct lsk_profile_bucket *wanted)
{
	const uint64_t key[] = { (uint64_t)wanted->stack->id << 32 | wanted->event,
				 (uint64_t)wanted->pid << 32 | wanted->tid, (uintptr_t)wanted->comm,
				 wanted->cpu, wanted->time_ns };
	struct lsk_interned *entry;
	uint32_t *first;

	while (builder->firsts.count <= wanted->stack->id)
		lsk_vec_push(&builder->firsts, 0);
	first = &builder->firsts.items[wanted->stack->id];
	if (!*first) {
		lsk_vec_push(&profile->buckets, *wanted);
		*first = profile->buckets.count;
	}
	if (buckets_are_same(&profile->buckets.items[*first - 1], wanted))
		return *first - 1;

	entry = lsk_intern(&builder->numbers, key, sizeof(key));
	if (!entry->value) {
		lsk_vec_push(&profile->buckets, *wanted);
		entry->value = GSIZE_TO_POINTER(profile->buckets.count);
	}
	return GPOINTER_TO_SIZE(entry->value) - 1;
}

static void memo_flush(struct lsk_profile *profile, struct memo *memo)
{
	struct lsk_profile_bucket *bucket;

	if (!memo->tally.samples)
		return;
	bucket = &profile->buckets.items[memo->bucket];
	lsk_tally_add(&bucket->tally, &memo->tally);
	bucket->squares += memo->squares;
	*memo = (struct memo){ 0 };
}

static void memos_flush(struct lsk_profile *profile, struct builder *builder)
{
	lsk_vec_for_each(memo, &builder->memos)
		memo_flush(profile, memo);
	lsk_vec_free(&builder->memos);
	free(builder->memo_index);
}

/* Samples that seldom repeat are not worth more memory. */
static void memos_restart(struct lsk_profile *profile, struct builder *builder)
{
	size_t most = builder->most_memos;

	memos_flush(profile, builder);
	builder->most_memos =
		CLAMP(builder->samples >= 2 * most ? 2 * most : most, MEMOS_MIN, MEMOS_MAX);
	builder->memo_index = lsk_alloc_table(2 * builder->most_memos, sizeof(uint32_t));
	builder->samples = 0;
}

static struct memo *memo_find(struct lsk_profile *profile, struct builder *builder,
			      struct lsk_digest digest)
{
	uint32_t tag = (digest.low >> 32) & ~MEMO_NUMBER_MASK;

	if (builder->memos.count == builder->most_memos)
		memos_restart(profile, builder);
	builder->samples++;
	for (size_t i = digest.low;; i++) {
		uint32_t *entry = &builder->memo_index[i & (2 * builder->most_memos - 1)];

		if (!*entry) {
			lsk_vec_push(&builder->memos, (struct memo){ 0 });
			*entry = tag | builder->memos.count;
		}
		if ((*entry & ~MEMO_NUMBER_MASK) == tag)
			return &builder->memos.items[(*entry & MEMO_NUMBER_MASK) - 1];
	}
}

static int event_cpu(const struct lsk_reader *reader, const struct lsk_event *event)
{
	return reader->splits_cpus ? event->cpu : 0;
}

static uint64_t event_quantum(const struct lsk_reader *reader, const struct lsk_event *event)
{
	uint64_t ns = reader->quantum_ns ? lsk_stream_time_to_ns(reader->stream, event->time) : 0;

	return ns ? ns - ns % reader->quantum_ns : 0;
}

static struct memo memo_make(struct lsk_profile *profile, struct builder *builder,
			     const struct lsk_event *event, struct lsk_digest digest)
{
	const struct lsk_stack *stack = lsk_symbols_stack(profile->symbols, event);
	const struct lsk_profile_bucket wanted = {
		.stack = stack,
		.comm = lsk_symbols_thread_name(profile->symbols, event->tid),
		.pid = event->pid,
		.tid = event->tid,
		.event = builder->first_of_name[event->sample.event],
		.cpu = event_cpu(builder->reader, event),
		.time_ns = event_quantum(builder->reader, event),
	};

	return (struct memo){
		.digest = digest,
		.bucket = bucket_get(profile, builder, &wanted),
		.stitch_version = lsk_stack_marker(stack) || stack->stitched ?
					  lsk_symbols_stitch_version(profile->symbols) :
					  UINT64_MAX,
	};
}

static void sample_log(struct lsk_sample_log *log, const struct lsk_event *event, size_t bucket)
{
	uint64_t before = log->samples.count ? log->samples.items[log->samples.count - 1].time : 0;
	uint64_t period = event->sample.period;

	if (period >= UINT32_MAX)
		lsk_map_insert(&log->long_periods, log->samples.count)->number = period;
	/* perf.data may have a few samples out of order. */
	lsk_vec_push(&log->samples,
		     (struct lsk_logged_sample){ LSK_MAX(event->time, before), bucket,
						 LSK_MIN(period, UINT32_MAX) });
}

static void sample_add(struct lsk_profile *profile, struct builder *builder,
		       const struct lsk_event *event)
{
	const struct lsk_tally tally = { 1, event->sample.period };
	unsigned int index = builder->first_of_name[event->sample.event];
	struct lsk_tally *all = &profile->events[index];
	struct lsk_digest digest = { 0 };
	bool has_digest = lsk_symbols_digest(profile->symbols, event, &digest);
	struct memo *memo;

	digest.low += lsk_hash_u64(event_cpu(builder->reader, event));
	digest.high += event_quantum(builder->reader, event);
	memo = memo_find(profile, builder, digest);
	if (!has_digest || !memo->tally.samples || !lsk_digest_equal(memo->digest, digest) ||
	    memo->stitch_version < lsk_symbols_stitch_version(profile->symbols)) {
		memo_flush(profile, memo);
		*memo = memo_make(profile, builder, event, digest);
	}
	lsk_tally_add(&memo->tally, &tally);
	memo->squares += (double)tally.period * (double)tally.period;
	if (builder->reader->logs_samples)
		sample_log(&profile->log, event, memo->bucket);

	lsk_tally_add(all, &tally);
	profile->uneven[index] |= all->period != all->samples * tally.period;
	profile->inexact += !event->sample.exact;
}

static void events_merge(const struct lsk_description *description, unsigned int *first)
{
	for (size_t i = 0; i < description->nr_events; i++) {
		first[i] = 0;
		while (strcmp(description->events[first[i]].name, description->events[i].name) != 0)
			first[i]++;
	}
}

/* Nearly every capture has a few samples in a stripped library, which are not worth a word. */
static void stripped_note(const struct lsk_profile *profile)
{
	struct lsk_map unnamed = { 0 };

	lsk_vec_for_each(bucket, &profile->buckets) {
		const struct lsk_symbol *symbol = bucket->stack->frames[0]->symbol;
		uint64_t *samples;

		if (symbol->known)
			continue;
		samples = &lsk_map_insert(&unnamed, symbol->object->id)->number;
		*samples += bucket->tally.samples;
		if (*samples >= UNNAMED_SAMPLES && *samples >= profile->samples / UNNAMED_PART)
			lsk_symbol_note_stripped(symbol);
	}
	lsk_map_free(&unnamed);
}

static void totals_add(struct lsk_profile *profile)
{
	lsk_vec_for_each(bucket, &profile->buckets) {
		profile->samples += bucket->tally.samples;
		profile->by_state[bucket->stack->state] += bucket->tally.samples;
		if (bucket->stack->stitched)
			profile->stitched += bucket->tally.samples;
		if (bucket->stack->frames[0]->symbol->object->kernel)
			profile->in_kernel += bucket->tally.samples;
		if (!bucket->stack->frames[0]->symbol->known)
			profile->unresolved += bucket->tally.samples;
	}
	/* The totals include the records, and also what was lost after the last of them. */
	for (size_t cause = 0; cause < LSK_LOST_KINDS; cause++)
		profile->lost[cause] =
			LSK_MAX(profile->lost[cause], profile->description->lost[cause]);
}

static void event_take(void *context, const struct lsk_event *event)
{
	struct builder *builder = context;

	if (event->type == LSK_EVENT_LOST) {
		builder->profile->lost[event->lost.cause] += event->lost.count;
		return;
	}
	if (event->type == LSK_EVENT_SAMPLE)
		sample_add(builder->profile, builder, event);
	if (builder->visit)
		builder->visit(builder->context, event);
}

void lsk_profile_visit(struct lsk_profile *profile, struct lsk_reader *reader,
		       lsk_event_sink *visit, void *context)
{
	const unsigned int events = LSK_EVENTS_SIDEBAND | LSK_EVENT_BIT(LSK_EVENT_SAMPLE) |
				    LSK_EVENT_BIT(LSK_EVENT_LOST);
	struct builder builder = { profile, reader, visit, .context = context };

	*profile = (struct lsk_profile){ .description = reader->description,
					 .symbols = reader->symbols,
					 .filter = lsk_reader_filter(reader) };
	events_merge(profile->description, builder.first_of_name);
	lsk_reader_visit(reader, events, event_take, &builder);
	memos_flush(profile, &builder);
	totals_add(profile);
	stripped_note(profile);
	profile->damage = lsk_stream_damage(reader->stream);
	lsk_intern_free(&builder.numbers);
	lsk_vec_free(&builder.firsts);
}

void lsk_profile_read(struct lsk_profile *profile, struct lsk_reader *reader)
{
	lsk_profile_visit(profile, reader, NULL, NULL);
}

void lsk_profile_free(struct lsk_profile *profile)
{
	lsk_vec_free(&profile->buckets);
	lsk_vec_free(&profile->log.samples);
	lsk_map_free(&profile->log.long_periods);
}
