// SPDX-License-Identifier: GPL-2.0
#include "query/timeline.h"

#include "base/containers/map.h"
#include "base/containers/vec.h"
#include "base/cpuset.h"

/* A softirq, and a hard interrupt inside it. An NMI is recorded only when it is over. */
#define NESTING_MAX 2
/* A fault with more pieces than this has failed, and its end will never come. */
#define FAULT_PIECES_MAX 1024
/* An interrupt takes less than this before or after the capture's work, unless it has other work. */
#define OWN_MARGIN_US 50

enum thread_state {
	THREAD_UNSEEN,
	THREAD_ON_CPU,
	THREAD_OFF_CPU,
};

struct thread {
	uint32_t pid;
	uint32_t tid;
	enum thread_state state;
	int cpu;
	struct lsk_span wait; /* Open while it is off its CPU. */
	uint64_t emitted_until;

	uint32_t syscall;
	bool syscall_begins;
	/* Only its end shows that a fault was handled, so the spans inside it are held back. */
	bool in_fault;
	uint64_t fault_address;
	uint64_t fault_ip;
	LSK_VEC(struct lsk_span) held;
};

struct cpu {
	int number;
	bool known; /* Which task runs here. */
	uint32_t pid;
	uint32_t tid;
	struct thread *thread; /* NULL for the idle task and hidden ones. */
	uint64_t since;
	uint64_t switched_at;
	uint64_t last_event;
	struct lsk_span interrupts[NESTING_MAX];
	unsigned int depth;
	uint64_t own_timer_end; /* In the interrupt in progress, or 0. */
	uint32_t idle_state;
	uint32_t last_idle_state;
	uint32_t ipi_sender;
	LSK_VEC(struct thread *) waiting;
};

struct lsk_timeline {
	lsk_span_sink *sink;
	void *context;
	struct cpu *cpus[LSK_MAX_CPUS];
	struct lsk_map threads;
	bool infers_waits;
	uint64_t own_margin;
	uint64_t first_time;
	uint64_t now;
	uint64_t last_loss;
	uint32_t shootdown_pid;
	uint32_t shootdown_tid;
};

static struct cpu *cpu_find(const struct lsk_timeline *timeline, uint32_t number)
{
	return number < LSK_MAX_CPUS ? timeline->cpus[number] : NULL;
}

static struct cpu *cpu_get(struct lsk_timeline *timeline, int number)
{
	struct cpu *cpu = timeline->cpus[number];

	if (cpu)
		return cpu;
	cpu = timeline->cpus[number] = lsk_alloc(sizeof(*cpu));
	cpu->number = number;
	cpu->tid = cpu->pid = cpu->ipi_sender = LSK_ID_HIDDEN;
	cpu->idle_state = cpu->last_idle_state = LSK_SPAN_NO_ARG;
	cpu->since = cpu->last_event = timeline->now;
	return cpu;
}

static struct thread *thread_get(struct lsk_timeline *timeline, uint32_t tid)
{
	struct thread *thread;

	if (!tid || tid == LSK_ID_HIDDEN)
		return NULL;
	thread = lsk_map_object(&timeline->threads, tid, sizeof(*thread));
	if (!thread->tid) {
		thread->pid = LSK_ID_HIDDEN;
		thread->tid = tid;
		thread->syscall = LSK_SPAN_NO_ARG;
	}
	return thread;
}

static void fault_close(struct lsk_timeline *timeline, struct thread *thread, bool handled,
			bool major)
{
	unsigned int first = LSK_SPAN_FIRST;

	lsk_vec_for_each(span, &thread->held) {
		if (handled) {
			span->flags |= LSK_SPAN_IN_FAULT | (major ? LSK_SPAN_MAJOR : 0);
			span->address = thread->fault_address;
			span->ip = thread->fault_ip;
		}
		if (handled && (span->kind == LSK_SPAN_RUNNING || span->kind == LSK_SPAN_SYSCALL)) {
			span->kind = LSK_SPAN_FAULT;
			span->flags = (span->flags & ~LSK_SPAN_FIRST) | first;
			first = 0;
		}
		timeline->sink(timeline->context, span);
	}
	thread->held.count = 0;
	thread->in_fault = false;
}

/* Returns whether anything was left of the span to emit. */
static bool span_emit(struct lsk_timeline *timeline, struct thread *thread, struct lsk_span *span)
{
	if (thread)
		span->start = LSK_MAX(span->start, thread->emitted_until);
	if (span->end <= span->start)
		return false;
	if (thread)
		thread->emitted_until = span->end;
	if (!thread || !thread->in_fault) {
		timeline->sink(timeline->context, span);
		return true;
	}
	lsk_vec_push(&thread->held, *span);
	if (thread->held.count >= FAULT_PIECES_MAX)
		fault_close(timeline, thread, false, false);
	return true;
}

/* @span says what it was, and this adds where, whose, and from the last cut to @time. */
static bool cpu_emit(struct lsk_timeline *timeline, struct cpu *cpu, struct lsk_span *span,
		     uint64_t time)
{
	span->start = cpu->since;
	span->end = time;
	span->cpu = cpu->number;
	span->pid = cpu->pid;
	span->tid = cpu->tid;
	cpu->since = LSK_MAX(cpu->since, time);
	return span_emit(timeline, cpu->thread, span);
}

static void interrupt_emit(struct lsk_timeline *timeline, struct cpu *cpu,
			   struct lsk_span *interrupt, uint64_t time)
{
	if (cpu_emit(timeline, cpu, interrupt, time))
		interrupt->flags &= ~LSK_SPAN_FIRST;
}

static void interrupt_cut(struct lsk_timeline *timeline, struct cpu *cpu, uint64_t time)
{
	struct lsk_span *interrupt = &cpu->interrupts[cpu->depth - 1];

	if (cpu->own_timer_end && time > cpu->own_timer_end + timeline->own_margin) {
		interrupt_emit(timeline, cpu, interrupt, cpu->own_timer_end);
		interrupt->flags &= ~LSK_SPAN_OWN;
		cpu->own_timer_end = 0;
	}
	interrupt_emit(timeline, cpu, interrupt, time);
}

/* Ends the span of whatever the CPU is doing. That goes on, in a new span. */
static void cpu_cut(struct lsk_timeline *timeline, struct cpu *cpu, uint64_t time)
{
	struct lsk_span span = { .arg = LSK_SPAN_NO_ARG, .other = LSK_ID_HIDDEN };
	struct thread *thread = cpu->thread;

	if (cpu->depth) {
		interrupt_cut(timeline, cpu, time);
		return;
	}
	if (!cpu->known) {
		cpu->since = LSK_MAX(cpu->since, time);
		return;
	}

	if (!cpu->tid) {
		span.kind = LSK_SPAN_IDLE;
		span.arg = cpu->idle_state;
	} else if (thread && thread->syscall != LSK_SPAN_NO_ARG) {
		span.kind = LSK_SPAN_SYSCALL;
		span.arg = thread->syscall;
		span.flags = thread->syscall_begins ? LSK_SPAN_FIRST : 0;
	}
	if (cpu_emit(timeline, cpu, &span, time) && thread)
		thread->syscall_begins = false;
}

/* The same for a thread that is off its CPU. */
static void wait_cut(struct lsk_timeline *timeline, struct thread *thread)
{
	const struct cpu *cpu = cpu_find(timeline, thread->wait.cpu);
	struct lsk_span span = thread->wait;

	span.end = timeline->now;
	span.pid = thread->pid;
	span.tid = thread->tid;
	if (span.kind == LSK_SPAN_RUNNABLE && cpu) {
		span.other = cpu->tid;
		span.other_pid = cpu->pid;
		span.arg = cpu->tid ? LSK_SPAN_NO_ARG : cpu->last_idle_state;
	}
	/* It may have run on the CPU that lost events. */
	if (timeline->last_loss > span.start)
		span.kind = LSK_SPAN_LOST;
	/* Of a CPU outside the capture, we do not see when the wait for it ended. */
	if ((span.kind != LSK_SPAN_RUNNABLE || cpu) && span_emit(timeline, thread, &span))
		thread->wait.flags &= ~LSK_SPAN_FIRST;
	thread->wait.start = timeline->now;
}

static void queue_leave(struct lsk_timeline *timeline, struct thread *thread)
{
	struct cpu *cpu = cpu_find(timeline, thread->wait.cpu);

	if (!cpu || thread->wait.kind != LSK_SPAN_RUNNABLE)
		return;
	lsk_vec_for_each(waiter, &cpu->waiting) {
		if (*waiter == thread) {
			*waiter = cpu->waiting.items[--cpu->waiting.count];
			break;
		}
	}
}

static void wait_begin(struct lsk_timeline *timeline, struct thread *thread,
		       enum lsk_span_kind kind, uint32_t cpu_number, unsigned int flags)
{
	struct cpu *cpu = cpu_find(timeline, cpu_number);

	thread->state = THREAD_OFF_CPU;
	thread->wait = (struct lsk_span){ .start = timeline->now,
					  .kind = kind,
					  .flags = flags,
					  .cpu = cpu_number < LSK_MAX_CPUS ? (int)cpu_number : -1,
					  .arg = LSK_SPAN_NO_ARG,
					  .other = LSK_ID_HIDDEN };
	if (kind == LSK_SPAN_RUNNABLE && cpu)
		lsk_vec_push(&cpu->waiting, thread);
}

static void cpu_forget(struct cpu *cpu)
{
	if (cpu->thread)
		cpu->thread->state = THREAD_UNSEEN;
	cpu->known = false;
	cpu->thread = NULL;
	cpu->tid = cpu->pid = LSK_ID_HIDDEN;
}

static void cpu_switch_to(struct lsk_timeline *timeline, struct cpu *cpu, uint32_t pid,
			  uint32_t tid)
{
	struct thread *thread = thread_get(timeline, tid);

	lsk_vec_for_each(waiter, &cpu->waiting)
		wait_cut(timeline, *waiter);
	if (thread && thread->state == THREAD_OFF_CPU) {
		if (thread->wait.kind == LSK_SPAN_BLOCKED)
			thread->wait.flags |= LSK_SPAN_UNWOKEN;
		wait_cut(timeline, thread);
		queue_leave(timeline, thread);
	}
	/* We missed its leaving another CPU. */
	if (thread && thread->state == THREAD_ON_CPU)
		cpu_forget(timeline->cpus[thread->cpu]);
	cpu_forget(cpu);

	cpu->known = true;
	cpu->switched_at = timeline->now;
	cpu->pid = pid;
	cpu->tid = tid;
	cpu->thread = thread;
	cpu->last_idle_state = LSK_SPAN_NO_ARG;
	if (thread) {
		thread->state = THREAD_ON_CPU;
		thread->cpu = cpu->number;
		thread->pid = pid;
	}
}

static void thread_free(void *pointer)
{
	struct thread *thread = pointer;

	lsk_vec_free(&thread->held);
	free(thread);
}

/* A thread that gets a CPU with no wake-up in the window was waiting for it when that began. */
static void wait_infer(struct lsk_timeline *timeline, struct cpu *cpu, uint32_t pid, uint32_t tid)
{
	struct thread *thread = thread_get(timeline, tid);

	if (!thread || thread->state != THREAD_UNSEEN || !cpu->known)
		return;
	wait_begin(timeline, thread, LSK_SPAN_RUNNABLE, cpu->number, LSK_SPAN_FIRST);
	thread->wait.start = cpu->switched_at;
	thread->pid = pid;
}

static void switch_take(struct lsk_timeline *timeline, struct cpu *cpu,
			const struct lsk_kernel_event *event)
{
	const struct lsk_record_switch *record = (const void *)event->record;
	struct thread *previous = thread_get(timeline, event->arg);

	/* If another thread leaves than the one we knew of, we do not know since when it ran. */
	if (cpu->known && cpu->tid != event->arg)
		cpu_forget(cpu);
	cpu_cut(timeline, cpu, timeline->now);
	cpu->depth = 0;
	if (timeline->infers_waits)
		wait_infer(timeline, cpu, record->next_pid, record->next_tid);
	cpu_switch_to(timeline, cpu, record->next_pid, record->next_tid);
	if (!previous || previous->state == THREAD_ON_CPU)
		return;

	if (previous->state == THREAD_OFF_CPU)
		queue_leave(timeline, previous);
	if (event->flags == LSK_SWITCH_EXIT) {
		/* It stays known, so that a thread that reuses its id gets no overlapping span. */
		fault_close(timeline, previous, false, false);
		lsk_vec_free(&previous->held);
		previous->state = THREAD_UNSEEN;
		previous->syscall = LSK_SPAN_NO_ARG;
	} else if (event->flags == LSK_SWITCH_PREEMPTED) {
		wait_begin(timeline, previous, LSK_SPAN_RUNNABLE, cpu->number, LSK_SPAN_FIRST);
	} else {
		wait_begin(timeline, previous, LSK_SPAN_BLOCKED, cpu->number, LSK_SPAN_FIRST);
		previous->wait.arg = event->flags;
	}
}

static void wakeup_take(struct lsk_timeline *timeline, const struct lsk_kernel_event *event)
{
	const struct lsk_record_wakeup *record = (const void *)event->record;
	struct thread *thread = thread_get(timeline, event->arg);

	if (!thread || thread->state == THREAD_ON_CPU ||
	    (thread->state == THREAD_OFF_CPU && thread->wait.kind != LSK_SPAN_BLOCKED))
		return;

	/* It has slept since before the capture, if it lives where the capture can see. */
	if (thread->state == THREAD_UNSEEN && !(event->flags & LSK_WAKEUP_NEW) &&
	    cpu_find(timeline, record->cpu)) {
		wait_begin(timeline, thread, LSK_SPAN_BLOCKED, record->cpu, LSK_SPAN_FIRST);
		thread->wait.start = timeline->first_time;
	}
	if (thread->state == THREAD_OFF_CPU) {
		if (event->flags & LSK_WAKEUP_FROM_IRQ)
			thread->wait.flags |= LSK_SPAN_BY_IRQ;
		else
			thread->wait.other = record->waker;
		/* It has run since, where the capture cannot see. */
		if (!cpu_find(timeline, record->cpu))
			thread->wait.flags |= LSK_SPAN_UNWOKEN;
		wait_cut(timeline, thread);
	}
	if (cpu_find(timeline, record->cpu))
		wait_begin(timeline, thread, LSK_SPAN_RUNNABLE, record->cpu,
			   LSK_SPAN_FIRST | LSK_SPAN_WOKEN);
	else
		wait_begin(timeline, thread, LSK_SPAN_RUNNABLE, UINT32_MAX, LSK_SPAN_WOKEN);
}

static void migration_take(struct lsk_timeline *timeline, const struct lsk_kernel_event *event)
{
	const struct lsk_record_migrate *record = (const void *)event->record;
	struct thread *thread = thread_get(timeline, event->arg);

	if (thread && thread->state == THREAD_UNSEEN && timeline->infers_waits)
		wait_begin(timeline, thread, LSK_SPAN_RUNNABLE, record->from_cpu, LSK_SPAN_FIRST);
	if (!thread || thread->state != THREAD_OFF_CPU || thread->wait.kind != LSK_SPAN_RUNNABLE)
		return;
	wait_cut(timeline, thread);
	queue_leave(timeline, thread);
	wait_begin(timeline, thread, LSK_SPAN_RUNNABLE,
		   cpu_find(timeline, record->to_cpu) ? record->to_cpu : UINT32_MAX,
		   thread->wait.flags);
}

static bool vector_is_ipi(uint32_t vector)
{
	return vector == LSK_VECTOR_RESCHEDULE || vector == LSK_VECTOR_CALL_FUNCTION ||
	       vector == LSK_VECTOR_CALL_FUNCTION_SINGLE;
}

static void interrupt_enter(struct lsk_timeline *timeline, struct cpu *cpu, enum lsk_span_kind kind,
			    uint32_t arg)
{
	struct lsk_span interrupt = {
		.kind = kind, .flags = LSK_SPAN_FIRST, .arg = arg, .other = LSK_ID_HIDDEN
	};

	cpu_cut(timeline, cpu, timeline->now);
	/* Nothing else nests, so whatever else is open has lost its exit. */
	cpu->depth = cpu->depth && kind != LSK_SPAN_SOFTIRQ &&
		     cpu->interrupts[0].kind == LSK_SPAN_SOFTIRQ;
	if (kind == LSK_SPAN_VECTOR && vector_is_ipi(arg)) {
		interrupt.other = cpu->ipi_sender;
		cpu->ipi_sender = LSK_ID_HIDDEN;
	}
	cpu->interrupts[cpu->depth++] = interrupt;
	cpu->own_timer_end = 0;
}

static void interrupt_leave(struct lsk_timeline *timeline, struct cpu *cpu, enum lsk_span_kind kind)
{
	for (unsigned int depth = cpu->depth; depth--;) {
		if (cpu->interrupts[depth].kind == kind) {
			cpu_cut(timeline, cpu, timeline->now);
			cpu->depth = depth;
			cpu->own_timer_end = 0;
			return;
		}
	}
}

static void nmi_take(struct lsk_timeline *timeline, struct cpu *cpu,
		     const struct lsk_kernel_event *event)
{
	struct lsk_span nmi = { .kind = LSK_SPAN_NMI,
				.flags = LSK_SPAN_FIRST,
				.arg = LSK_SPAN_NO_ARG,
				.other = LSK_ID_HIDDEN };

	if (event->flags & LSK_NMI_OWN)
		nmi.flags |= LSK_SPAN_OWN;
	cpu_cut(timeline, cpu, timeline->now - LSK_MIN(timeline->now, event->arg));
	cpu_emit(timeline, cpu, &nmi, timeline->now);
	/* Its time is not that of a timer which follows ours. */
	if (cpu->own_timer_end)
		cpu->own_timer_end = LSK_MIN(cpu->own_timer_end + event->arg, timeline->now);
}

/* One interrupt runs all timers that are due, so ours often follows one that took long. */
static void own_work_take(struct lsk_timeline *timeline, struct cpu *cpu)
{
	if (!cpu->depth)
		return;
	if (timeline->now > cpu->since + timeline->own_margin)
		cpu_cut(timeline, cpu, timeline->now);
	cpu->interrupts[cpu->depth - 1].flags |= LSK_SPAN_OWN;
	cpu->own_timer_end = 0;
}

static void shootdown_take(struct lsk_timeline *timeline, struct cpu *cpu, uint32_t reason)
{
	struct lsk_span *interrupt;

	if (reason == LSK_TLB_SHOOTDOWN_SENT) {
		timeline->shootdown_pid = cpu->pid;
		timeline->shootdown_tid = cpu->tid;
	}
	if (reason != LSK_TLB_SHOOTDOWN_RECEIVED || !cpu->depth)
		return;
	interrupt = &cpu->interrupts[cpu->depth - 1];
	interrupt->flags |= LSK_SPAN_SHOOTDOWN;
	/* A kernel that has no IPI tracepoint still shows who last flushed this address space. */
	if (interrupt->other == LSK_ID_HIDDEN && cpu->thread &&
	    timeline->shootdown_pid == cpu->pid && timeline->shootdown_tid != cpu->tid)
		interrupt->other = timeline->shootdown_tid;
}

/* Faults and system calls follow their thread from CPU to CPU. */
static void thread_event_take(struct lsk_timeline *timeline, struct cpu *cpu,
			      const struct lsk_kernel_event *event)
{
	const struct lsk_record_fault *fault = (const void *)event->record;
	struct thread *thread = cpu->thread;

	if (!thread || cpu->depth)
		return;
	cpu_cut(timeline, cpu, timeline->now);
	fault_close(timeline, thread, event->type == LSK_RECORD_FAULT_EXIT, event->arg == 1);

	if (event->type == LSK_RECORD_FAULT_ENTRY) {
		thread->in_fault = true;
		thread->fault_address = fault->address;
		thread->fault_ip = fault->ip;
	} else if (event->type != LSK_RECORD_FAULT_EXIT) {
		thread->syscall_begins = event->type == LSK_RECORD_SYSCALL_ENTRY;
		thread->syscall = thread->syscall_begins ? event->arg : LSK_SPAN_NO_ARG;
	}
}

static void kernel_event_take(struct lsk_timeline *timeline, struct cpu *cpu,
			      const struct lsk_kernel_event *event)
{
	const struct lsk_record_task *task = (const void *)event->record;
	struct cpu *target;

	switch (event->type) {
	case LSK_RECORD_IRQ_ENTRY:
		interrupt_enter(timeline, cpu, LSK_SPAN_IRQ, event->arg);
		break;
	case LSK_RECORD_VECTOR_ENTRY:
		interrupt_enter(timeline, cpu, LSK_SPAN_VECTOR, event->arg);
		break;
	case LSK_RECORD_SOFTIRQ_ENTRY:
		interrupt_enter(timeline, cpu, LSK_SPAN_SOFTIRQ, event->arg);
		break;
	case LSK_RECORD_IRQ_EXIT:
		interrupt_leave(timeline, cpu, LSK_SPAN_IRQ);
		break;
	case LSK_RECORD_VECTOR_EXIT:
		interrupt_leave(timeline, cpu, LSK_SPAN_VECTOR);
		break;
	case LSK_RECORD_SOFTIRQ_EXIT:
		interrupt_leave(timeline, cpu, LSK_SPAN_SOFTIRQ);
		break;
	case LSK_RECORD_NMI:
		nmi_take(timeline, cpu, event);
		break;
	case LSK_RECORD_OWN_WORK:
		own_work_take(timeline, cpu);
		break;
	case LSK_RECORD_OWN_TIMER_END:
		cpu->own_timer_end = timeline->now;
		break;
	case LSK_RECORD_TLB_FLUSH:
		shootdown_take(timeline, cpu, event->arg);
		break;
	case LSK_RECORD_IPI_SEND:
		target = cpu_find(timeline, event->arg);
		if (target)
			target->ipi_sender = cpu->depth ? LSK_ID_HIDDEN : cpu->tid;
		break;
	case LSK_RECORD_SWITCH:
		switch_take(timeline, cpu, event);
		break;
	case LSK_RECORD_RUNNING:
		cpu_cut(timeline, cpu, timeline->now);
		cpu_switch_to(timeline, cpu, task->pid, task->tid);
		break;
	case LSK_RECORD_WAKEUP:
		wakeup_take(timeline, event);
		break;
	case LSK_RECORD_MIGRATE:
		migration_take(timeline, event);
		break;
	case LSK_RECORD_IDLE_ENTRY:
		cpu_cut(timeline, cpu, timeline->now);
		cpu->idle_state = cpu->last_idle_state = event->arg;
		break;
	case LSK_RECORD_IDLE_EXIT:
		cpu_cut(timeline, cpu, timeline->now);
		cpu->idle_state = LSK_SPAN_NO_ARG;
		break;
	case LSK_RECORD_FAULT_ENTRY:
	case LSK_RECORD_FAULT_EXIT:
	case LSK_RECORD_SYSCALL_ENTRY:
	case LSK_RECORD_SYSCALL_EXIT:
		thread_event_take(timeline, cpu, event);
		break;
	default:
		break;
	}
}

/* The lost events lay between the CPU's last one and now. */
static void loss_take(struct lsk_timeline *timeline, struct cpu *cpu)
{
	struct lsk_span lost = { .kind = LSK_SPAN_LOST,
				 .flags = LSK_SPAN_FIRST,
				 .arg = LSK_SPAN_NO_ARG,
				 .other = LSK_ID_HIDDEN };

	cpu_cut(timeline, cpu, cpu->last_event);
	if (cpu->thread) {
		fault_close(timeline, cpu->thread, false, false);
		cpu->thread->syscall = LSK_SPAN_NO_ARG;
	}
	cpu_emit(timeline, cpu, &lost, timeline->now);
	cpu->depth = 0;
	cpu_forget(cpu);
	timeline->last_loss = timeline->now;
}

/* What went on before a gap says nothing of what comes after it. */
static void gap_take(struct lsk_timeline *timeline, uint64_t time)
{
	lsk_timeline_finish(timeline, time);
	for (int number = 0; number < LSK_MAX_CPUS; number++) {
		struct cpu *cpu = timeline->cpus[number];

		if (!cpu)
			continue;
		cpu_forget(cpu);
		cpu->depth = 0;
		cpu->waiting.count = 0;
		cpu->idle_state = LSK_SPAN_NO_ARG;
		cpu->ipi_sender = LSK_ID_HIDDEN;
	}
	lsk_map_free_full(&timeline->threads, thread_free);
	timeline->shootdown_pid = timeline->shootdown_tid = LSK_ID_HIDDEN;
	timeline->first_time = 0;
}

void lsk_timeline_feed(struct lsk_timeline *timeline, const struct lsk_event *event)
{
	bool loss = event->type == LSK_EVENT_LOST && event->lost.cause == LSK_LOSS_EVENTS;
	struct cpu *cpu;

	if (event->type == LSK_EVENT_GAP && timeline->first_time)
		gap_take(timeline, event->time);
	if ((!loss && event->type != LSK_EVENT_KERNEL) || event->cpu < 0 ||
	    event->cpu >= LSK_MAX_CPUS)
		return;
	timeline->now = LSK_MAX(timeline->now, event->time);
	if (!timeline->first_time)
		timeline->first_time = timeline->now;

	cpu = cpu_get(timeline, event->cpu);
	if (loss)
		loss_take(timeline, cpu);
	else
		kernel_event_take(timeline, cpu, &event->kernel);
	cpu->last_event = timeline->now;
}

void lsk_timeline_finish(struct lsk_timeline *timeline, uint64_t time)
{
	timeline->now = LSK_MAX(timeline->now, time);
	for (int number = 0; number < LSK_MAX_CPUS; number++) {
		if (timeline->cpus[number])
			cpu_cut(timeline, timeline->cpus[number], timeline->now);
	}
	lsk_map_for_each(entry, &timeline->threads) {
		struct thread *thread = entry->pointer;

		if (thread->state == THREAD_OFF_CPU) {
			thread->wait.flags |= LSK_SPAN_UNENDED;
			wait_cut(timeline, thread);
		}
		fault_close(timeline, thread, false, false);
	}
}

struct lsk_timeline *lsk_timeline_new(const struct lsk_description *description,
				      lsk_span_sink *sink, void *context)
{
	struct lsk_timeline *timeline = lsk_alloc(sizeof(*timeline));

	/* A wait may begin before a flight recording's window. That shows only if no CPU is left out. */
	timeline->infers_waits = description->flight_over_ns && !description->some_cpus;
	timeline->own_margin = description->tsc_khz * OWN_MARGIN_US / 1000;
	timeline->sink = sink;
	timeline->context = context;
	timeline->shootdown_pid = timeline->shootdown_tid = LSK_ID_HIDDEN;
	return timeline;
}

void lsk_timeline_free(struct lsk_timeline *timeline)
{
	for (int number = 0; number < LSK_MAX_CPUS; number++) {
		if (timeline->cpus[number])
			lsk_vec_free(&timeline->cpus[number]->waiting);
		free(timeline->cpus[number]);
	}
	lsk_map_free_full(&timeline->threads, thread_free);
	free(timeline);
}

bool lsk_span_filter(struct lsk_span *span, struct lsk_filter *filter)
{
	return lsk_filter_clip(filter, &span->start, &span->end) && span->start < span->end &&
	       lsk_filter_has_thread(filter, span->cpu, span->pid, span->tid);
}

const char *lsk_vector_name(uint32_t vector)
{
	static const char *const names[LSK_VECTOR_KINDS] = {
		[LSK_VECTOR_TIMER] = "timer",
		[LSK_VECTOR_RESCHEDULE] = "reschedule",
		[LSK_VECTOR_CALL_FUNCTION] = "function-call",
		[LSK_VECTOR_CALL_FUNCTION_SINGLE] = "function-call",
		[LSK_VECTOR_IRQ_WORK] = "irq_work",
		[LSK_VECTOR_PLATFORM] = "platform",
		[LSK_VECTOR_THERMAL] = "thermal",
		[LSK_VECTOR_THRESHOLD] = "machine-check threshold",
		[LSK_VECTOR_DEFERRED_ERROR] = "deferred error",
		[LSK_VECTOR_APIC_ERROR] = "APIC error",
		[LSK_VECTOR_SPURIOUS] = "spurious",
	};

	return vector < LSK_ARRAY_SIZE(names) ? names[vector] : NULL;
}

const char *lsk_softirq_name(uint32_t softirq)
{
	static const char *const names[] = { "HI",	 "TIMER",   "NET_TX", "NET_RX",	 "BLOCK",
					     "IRQ_POLL", "TASKLET", "SCHED",  "HRTIMER", "RCU" };

	return softirq < LSK_ARRAY_SIZE(names) ? names[softirq] : NULL;
}
