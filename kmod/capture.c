// SPDX-License-Identifier: GPL-2.0
#include "capture.h"

#include <linux/cpu.h>
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/pid_namespace.h>
#include <linux/random.h>
#include <linux/reboot.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/suspend.h>

#include "compat.h"
#include "cpu.h"
#include "claim/crash.h"
#include "claim/hypervisors.h"
#include "events/faults.h"
#include "events/follow.h"
#include "events/kevents.h"
#include "events/timer.h"
#include "intel/pt.h"
#include "claim/claim.h"
#include "pmu/nmi.h"
#include "claim/vm.h"

DEFINE_MUTEX(lsk_capture_lock);

static LIST_HEAD(captures);
/* The one that is configured or running. Probes, NMI handlers and the PMU exist only once. */
static struct lsk_capture *active;
static bool machine_stopping;

/* What a capture hooks into, in order. A stage whose init fails has undone its own work. */
static const struct stage {
	int (*init)(struct lsk_capture *capture, struct netlink_ext_ack *extack);
	void (*exit)(struct lsk_capture *capture);
} stages[] = {
	/* These two guard the PMU, so they come before it and outlast it. */
	{ lsk_nmi_init, lsk_nmi_exit },		  { lsk_vm_init, lsk_vm_exit },
	{ lsk_pt_claim_init, lsk_pt_claim_exit }, { lsk_claim_init, lsk_claim_exit },
	{ lsk_follow_init, lsk_follow_exit },	  { lsk_kevents_init, lsk_kevents_exit },
	{ lsk_faults_init, lsk_faults_exit },
};

static void stages_exit(struct lsk_capture *capture, size_t count)
{
	unsigned int cpu;

	while (count--)
		stages[count].exit(capture);
	for_each_cpu(cpu, &capture->config->cpus)
		lsk_cpu_quiesce(capture->cpus[cpu]);
	cancel_work_sync(&capture->wake);
}

static int stages_init(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(stages); i++) {
		int err = stages[i].init(capture, extack);

		if (err) {
			stages_exit(capture, i);
			return err;
		}
	}
	return 0;
}

static void cpus_free(struct lsk_capture *capture)
{
	unsigned int cpu;

	for (cpu = 0; capture->cpus && cpu < nr_cpu_ids; cpu++)
		lsk_cpu_free(capture->cpus[cpu]);
	kvfree(capture->cpus);
	capture->cpus = NULL;
}

static int cpus_new(struct lsk_capture *capture, struct netlink_ext_ack *extack)
{
	unsigned int number;

	if (!cpumask_subset(&capture->config->cpus, cpu_online_mask))
		return lsk_refuse(extack, -ENODEV, "a CPU that was named is off line");

	capture->cpus = kvcalloc(nr_cpu_ids, sizeof(*capture->cpus), GFP_KERNEL_ACCOUNT);
	if (!capture->cpus)
		return -ENOMEM;
	for_each_cpu(number, &capture->config->cpus) {
		struct lsk_cpu *cpu = lsk_cpu_new(capture, number, extack);

		if (IS_ERR(cpu))
			return PTR_ERR(cpu);
		lsk_timer_init(cpu);
		capture->cpus[number] = cpu;
	}
	return 0;
}

static void state_set(struct lsk_capture *capture, enum lsk_state state)
{
	/* Orders the rings before the state. Pairs with lsk_capture_cpu(). */
	smp_store_release(&capture->state, state);
}

struct lsk_cpu *lsk_capture_cpu(const struct lsk_capture *capture, u64 number)
{
	/* Pairs with state_set(). */
	if (smp_load_acquire(&capture->state) == LSK_STATE_NEW || number >= nr_cpu_ids)
		return NULL;
	return capture->cpus[array_index_nospec(number, nr_cpu_ids)];
}

static void readers_wake(struct work_struct *work)
{
	wake_up_interruptible_all(&container_of(work, struct lsk_capture, wake)->readers);
}

bool lsk_capture_is_over(const struct lsk_capture *capture)
{
	/* Pairs with state_set(). */
	enum lsk_state state = smp_load_acquire(&capture->state);

	if (state == LSK_STATE_RUNNING)
		return capture->config->nr_targets && !READ_ONCE(capture->tasks.live);
	return state == LSK_STATE_STOPPED;
}

bool lsk_capture_any_active(void)
{
	return active;
}

static const char *module_obstacle(void)
{
	if (machine_stopping)
		return "the machine is suspending or shutting down";
	if (active)
		return "another lowskid capture is running; wait for it or end it";
	return NULL;
}

const char *lsk_capture_obstacle(void)
{
	return module_obstacle() ?: lsk_claim_obstacle();
}

int lsk_capture_configure(struct lsk_capture *capture, const struct lsk_config *config,
			  struct netlink_ext_ack *extack)
{
	int err;

	if (capture->state != LSK_STATE_NEW)
		return lsk_refuse(extack, -EINVAL, "this capture is configured already");
	if (module_obstacle())
		return lsk_refuse(extack, -EBUSY, module_obstacle());

	/* A CPU that came on line would have perf reset its PMU under us. */
	cpu_hotplug_disable();
	capture->config = config;
	err = cpus_new(capture, extack);
	if (!err)
		err = stages_init(capture, extack);
	if (err) {
		cpus_free(capture);
		capture->config = NULL;
		cpu_hotplug_enable();
		return err;
	}

	active = capture;
	state_set(capture, LSK_STATE_CONFIGURED);
	return 0;
}

static void cpu_start(void *data)
{
	struct lsk_capture *capture = data;

	lsk_follow_start(capture->cpus[smp_processor_id()]);
}

void lsk_capture_start(struct lsk_capture *capture)
{
	on_each_cpu_mask(&capture->config->cpus, cpu_start, capture, true);
	state_set(capture, LSK_STATE_RUNNING);
	/* Its tasks may be gone already. */
	wake_up_interruptible_all(&capture->readers);
}

static void cpu_stop(void *data)
{
	struct lsk_capture *capture = data;

	lsk_cpu_stop(capture->cpus[smp_processor_id()]);
}

void lsk_capture_stop(struct lsk_capture *capture)
{
	if (capture != active)
		return;

	if (capture->state == LSK_STATE_RUNNING)
		on_each_cpu_mask(&capture->config->cpus, cpu_stop, capture, true);
	stages_exit(capture, ARRAY_SIZE(stages));
	cpu_hotplug_enable();

	active = NULL;
	state_set(capture, LSK_STATE_STOPPED);
	wake_up_interruptible_all(&capture->readers);
}

struct lsk_capture *lsk_capture_find(u64 cookie)
{
	struct lsk_capture *capture;

	list_for_each_entry(capture, &captures, node) {
		if (capture->cookie == cookie)
			return capture;
	}
	return NULL;
}

struct lsk_capture *lsk_capture_new(void)
{
	struct lsk_capture *capture = kzalloc(sizeof(*capture), GFP_KERNEL_ACCOUNT);

	if (!capture)
		return NULL;
	capture->cookie = get_random_u64();
	capture->pid_ns = get_pid_ns(task_active_pid_ns(current));
	capture->opener = get_pid(task_tgid(current));
	init_waitqueue_head(&capture->readers);
	INIT_WORK(&capture->wake, readers_wake);

	mutex_lock(&lsk_capture_lock);
	list_add(&capture->node, &captures);
	mutex_unlock(&lsk_capture_lock);
	return capture;
}

void lsk_capture_free(struct lsk_capture *capture)
{
	mutex_lock(&lsk_capture_lock);
	lsk_capture_stop(capture);
	list_del(&capture->node);
	mutex_unlock(&lsk_capture_lock);

	cpus_free(capture);
	kvfree(capture->config);
	put_pid(capture->opener);
	put_pid_ns(capture->pid_ns);
	kfree(capture);
}

/* Sleep loses the PMU's state, and after a kexec PEBS would write into the next kernel. */
static void machine_set_stopping(bool stopping)
{
	mutex_lock(&lsk_capture_lock);
	machine_stopping = stopping;
	if (stopping && active) {
		active->status |= LSK_STATUS_SUSPENDED;
		lsk_capture_stop(active);
	}
	mutex_unlock(&lsk_capture_lock);
}

static int power_notify(struct notifier_block *block, unsigned long event, void *unused)
{
	machine_set_stopping(event == PM_SUSPEND_PREPARE || event == PM_HIBERNATION_PREPARE ||
			     event == PM_RESTORE_PREPARE);
	return NOTIFY_OK;
}

static int reboot_notify(struct notifier_block *block, unsigned long event, void *unused)
{
	machine_set_stopping(true);
	return NOTIFY_OK;
}

static int module_notify(struct notifier_block *block, unsigned long state, void *module)
{
	if (state == MODULE_STATE_GOING)
		return NOTIFY_DONE;
	mutex_lock(&lsk_capture_lock);
	if (active && lsk_hypervisor_forbids(active, module, state)) {
		active->status |= LSK_STATUS_HYPERVISOR;
		lsk_capture_stop(active);
	}
	mutex_unlock(&lsk_capture_lock);
	return NOTIFY_OK;
}

static struct notifier_block power_notifier = { .notifier_call = power_notify };
static struct notifier_block reboot_notifier = { .notifier_call = reboot_notify };
static struct notifier_block module_notifier = { .notifier_call = module_notify };

int __init lsk_captures_init(void)
{
	int err;

	err = register_pm_notifier(&power_notifier);
	if (err)
		return err;
	err = register_reboot_notifier(&reboot_notifier);
	if (err)
		goto err_power;
	err = register_module_notifier(&module_notifier);
	if (err)
		goto err_reboot;
	lsk_crash_init();
	return 0;

err_reboot:
	unregister_reboot_notifier(&reboot_notifier);
err_power:
	unregister_pm_notifier(&power_notifier);
	return err;
}

void lsk_captures_exit(void)
{
	lsk_crash_exit();
	unregister_module_notifier(&module_notifier);
	unregister_reboot_notifier(&reboot_notifier);
	unregister_pm_notifier(&power_notifier);
}
