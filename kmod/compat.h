/* SPDX-License-Identifier: GPL-2.0 */
/* The newest kernel's names, for the older ones. probe-api.sh finds out which are missing. */
#ifndef LSK_COMPAT_H
#define LSK_COMPAT_H

#include <linux/hrtimer.h>
#include <linux/mm.h>
#include <linux/sched.h>
#include <asm/msr.h>

#include "kernel-api.h"

/* Linux 6.15 gave CPUID a header, which later ones no longer include for us. */
#ifdef LSK_HAVE_CPUID_API
#include <asm/cpuid/api.h>
#endif

/* Linux 6.3 made vm_flags const. */
#ifndef LSK_HAVE_VM_FLAGS_MOD
static inline void vm_flags_mod(struct vm_area_struct *vma, vm_flags_t set, vm_flags_t clear)
{
	vma->vm_flags = (vma->vm_flags | set) & ~clear;
}
#endif

/* Linux 6.4 brought this, and later releases of 6.1 have it too. */
#ifndef PF_USER_WORKER
#define PF_USER_WORKER 0
#endif

/* Linux 6.13 brought this, and 6.15 removed hrtimer_init(). */
#ifndef LSK_HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*function)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = function;
}
#endif

/* Linux 6.16 renamed the 64-bit MSR accessors. */
#ifndef LSK_HAVE_MSRQ
#define rdmsrq_safe rdmsrl_safe
#define wrmsrq_safe wrmsrl_safe

/* native_wrmsrl() halves its value with a bare cast, which sparse faults for a constant. */
static __always_inline void native_wrmsrq(u32 msr, u64 value)
{
	__wrmsr(msr, lower_32_bits(value), upper_32_bits(value));
}
#endif

/* Linux 6.17 renamed the unbound queue. */
#ifndef LSK_HAVE_DFL_WQ
#define system_dfl_wq system_unbound_wq
#endif

#endif
