// SPDX-License-Identifier: GPL-2.0
/* Until the end, an entry's seconds are the events that its samples stand for. */
#include "query/account/running.h"

#include "query/syscalls.h"
#include "symbols/own.h"

/* Fewer samples beside a system call may be those of any start-up. */
#define WRAPPER_SAMPLES_LEAST 5

struct kernel_sample {
	uint64_t time;
	uint64_t period;
	const struct lsk_stack *stack;
};

/* A fault's span comes after its samples. */
struct thread {
	LSK_VEC(struct kernel_sample) undecided;
	uint64_t in_fault_until;
};

static void sample_count(struct lsk_running *running, enum lsk_time_kind kind,
			 const struct kernel_sample *sample)
{
	struct lsk_account_entry *entry = lsk_account_entry(running->account, kind, sample->stack);

	entry->seconds += (double)sample->period;
	entry->samples++;
	running->period += sample->period;
}

static bool stack_makes_syscall(struct lsk_running *running, const struct lsk_stack *stack)
{
	struct lsk_map_entry *entry = lsk_map_find(&running->makes_syscall, stack->id);

	if (!entry) {
		entry = lsk_map_insert(&running->makes_syscall, stack->id);
		entry->number = lsk_stack_syscall(stack) != NULL;
	}
	return entry->number;
}

void lsk_running_add_sample(struct lsk_running *running, const struct lsk_event *event)
{
	struct thread *thread = lsk_map_object(&running->threads, event->tid, sizeof(*thread));
	const struct kernel_sample sample = { event->time, event->sample.period,
					      lsk_symbols_stack(running->account->symbols, event) };

	if (!sample.stack->frames[0]->symbol->object->kernel)
		sample_count(running, LSK_TIME_USER, &sample);
	else if (stack_makes_syscall(running, sample.stack))
		sample_count(running, LSK_TIME_SYSCALL, &sample);
	else if (sample.time <= thread->in_fault_until)
		sample_count(running, LSK_TIME_FAULT, &sample);
	else
		lsk_vec_push(&thread->undecided, sample);
}

/* Entering and leaving the kernel lie outside a fault's span, and may take as long again. */
void lsk_running_add_fault(struct lsk_running *running, const struct lsk_span *span)
{
	struct thread *thread = lsk_map_object(&running->threads, span->tid, sizeof(*thread));
	const struct lsk_frame *frame =
		lsk_symbols_frame(running->account->symbols, span->pid, span->ip);
	uint64_t ticks = span->end - span->start;

	running->account->faults += !!(span->flags & LSK_SPAN_FIRST);
	lsk_map_insert(&running->fault_ticks, (uintptr_t)frame)->number += ticks;
	thread->in_fault_until = span->end + ticks;
	lsk_vec_for_each(sample, &thread->undecided) {
		bool is_inside = sample->time + ticks >= span->start &&
				 sample->time <= thread->in_fault_until;

		sample_count(running, is_inside ? LSK_TIME_FAULT : LSK_TIME_KERNEL, sample);
	}
	thread->undecided.count = 0;
}

/* A fault has only its instruction, so its callers are those of the samples in that function. */
static double faults_add(struct lsk_running *running, double seconds_per_tick, double most)
{
	struct lsk_account *account = running->account;
	struct lsk_map heaviest = { 0 };
	double all = 0, scale;

	lsk_vec_for_each(entry, &account->entries) {
		struct lsk_map_entry *best =
			lsk_map_insert(&heaviest, (*entry)->stack->frames[0]->symbol->id);

		if (!best->pointer ||
		    (*entry)->samples > ((struct lsk_account_entry *)best->pointer)->samples)
			best->pointer = *entry;
	}
	lsk_map_for_each(fault, &running->fault_ticks)
		all += (double)fault->number * seconds_per_tick;
	scale = all > most ? most / all : 1;
	lsk_map_for_each(fault, &running->fault_ticks) {
		const struct lsk_frame *frame = (const struct lsk_frame *)(uintptr_t)fault->key;
		const struct lsk_account_entry *sampled =
			lsk_map_pointer(&heaviest, frame->symbol->id);
		const struct lsk_stack *stack = lsk_symbols_stack_of_frame(account->symbols, frame);

		if (sampled && !lsk_frame_is_own(lsk_frame_own_level(frame)))
			stack = sampled->stack;
		lsk_account_entry(account, LSK_TIME_FAULT, stack)->seconds +=
			(double)fault->number * seconds_per_tick * scale;
	}
	lsk_map_free(&heaviest);
	return all * scale;
}

/* The samples beside each system call tell how often it was made, though not how long it took. */
static void syscalls_add(struct lsk_account *account, double seconds)
{
	LSK_VEC(const struct lsk_account_entry *) wrappers = { 0 };
	uint64_t samples = 0;

	lsk_vec_for_each(entry, &account->entries) {
		if ((*entry)->kind == LSK_TIME_USER && lsk_stack_syscall_wrapper((*entry)->stack)) {
			lsk_vec_push(&wrappers, *entry);
			samples += (*entry)->samples;
		}
	}
	if (samples < WRAPPER_SAMPLES_LEAST) {
		lsk_account_entry(account, LSK_TIME_KERNEL, NULL)->seconds += seconds;
		wrappers.count = 0;
	}
	lsk_vec_for_each(wrapper, &wrappers)
		lsk_account_entry(account, LSK_TIME_SYSCALL, (*wrapper)->stack)->seconds +=
			seconds * (double)(*wrapper)->samples / (double)samples;
	lsk_vec_free(&wrappers);
}

static void thread_free(void *pointer)
{
	struct thread *thread = pointer;

	lsk_vec_free(&thread->undecided);
	free(thread);
}

void lsk_running_finish(struct lsk_running *running, const struct lsk_description *description,
			double seconds_per_tick)
{
	struct lsk_account *account = running->account;
	double counted = description->user_seconds + description->system_seconds, unsampled = 0;

	lsk_map_for_each(entry, &running->threads) {
		lsk_vec_for_each(sample, &((struct thread *)entry->pointer)->undecided)
			sample_count(running, LSK_TIME_KERNEL, sample);
	}
	account->has_kernel_samples = description->nr_events && description->events[0].kernel;
	if (!account->has_kernel_samples && counted)
		unsampled = account->cpu_seconds * description->system_seconds / counted;
	if (running->period)
		account->seconds_per_event =
			(account->cpu_seconds - unsampled) / (double)running->period;
	lsk_vec_for_each(entry, &account->entries)
		(*entry)->seconds *= account->seconds_per_event;

	if (unsampled)
		syscalls_add(account, unsampled - faults_add(running, seconds_per_tick, unsampled));
	if (!running->period)
		lsk_account_entry(account, LSK_TIME_USER, NULL)->seconds =
			account->cpu_seconds - unsampled;
	lsk_map_free_full(&running->threads, thread_free);
	lsk_map_free(&running->makes_syscall);
	lsk_map_free(&running->fault_ticks);
}
