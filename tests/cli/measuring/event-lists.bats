#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# What --perfmon takes, beside Intel's repository.

bats_require_minimum_version 1.5.0

setup() {
	cd "$BATS_TEST_TMPDIR" || return
	mkdir -p events/arch/x86/{amd,hybrid}
	cat >events/arch/x86/mapfile.csv <<-'END'
		Family-model,Version,Filename,EventType
		GenuineIntel-6-(97|9A),v1,hybrid,core
		AuthenticAMD-26-([12][[:xdigit:]]|[[:xdigit:]]),v1,amd,core
		AuthenticAMD-26-[[:xdigit:]]+,v1,absent,core
	END
	amd=events/arch/x86/amd
	cat >"$amd/core.json" <<-'END'
		[{"EventName": "new_wide", "EventCode": "0x1c7", "UMask": "0x02"},
		 {"EventName": "new_l3", "EventCode": "0x04", "Unit": "L3PMC"},
		 {"MetricName": "new_metric", "MetricExpr": "1"}]
	END
	echo '{"Group": "What it is for"}' >"$amd/metricgroups.json"
	cat >events/arch/x86/hybrid/cache.json <<-'END'
		[{"EventName": "NEW.ONE", "EventCode": "0x77", "UMask": "0x102", "Unit": "cpu_core"},
		 {"EventName": "NEW.ONE", "EventCode": "0x78", "CounterMask": 2, "Unit": "cpu_atom"}]
	END
	cat >intel.json <<-'END'
		{"Events": [{"EventName": "NEW.TWO", "EventCode": "0x79", "Equal": "1", "SampleAfterValue": "3"},
		 {"EventName": "BR_INST_RETIRED.COND", "EventCode": "0xc4", "UMask": "0x7e"}]}
	END
}

# CPU PATH
added() {
	lowskid list --cpu "$1" --perfmon "$2" --format csv 'new[._]*' | tail -n +2 | tr -d '"\r' | xargs
}

# WORDS CPU PATH
refused() {
	run -1 lowskid list --cpu "$2" --perfmon "$3"
	[[ $output == *"$1"* ]]
}

@test "perf's lists are taken whole, by folder and by file" {
	for path in events events/arch/x86 "$amd" "$amd/core.json"; do
		[ "$(added zen5 "$path")" = ',new_wide,event=0x1c7,umask=0x02,' ]
	done
	for path in events events/arch/x86/hybrid; do
		[ "$(added adl "$path")" = \
			'P,NEW.ONE,event=0x77,umask=0x02,umask2=1, E,NEW.ONE,event=0x78,umask=0x00,cmask=2,' ]
	done
}

@test "one of Intel's files goes to the kind of core whose codes it has" {
	[ "$(added adl intel.json)" = 'E,NEW.TWO,event=0x79,umask=0x00,eq=1,' ]
	refused 'BR_INST_RETIRED.COND has another code' spr intel.json
	sed -i 's/BR_INST/OTHER/' intel.json
	refused 'does not say which kind of core' adl intel.json
}

@test "a byte order mark and CRLF change nothing" {
	sed -i 1d events/arch/x86/mapfile.csv
	before=$(added adl events)
	sed -i '1s/^/\xef\xbb\xbf/; s/$/\r/' events/arch/x86/{mapfile.csv,hybrid/cache.json}
	[[ $before && $(added adl events) == "$before" ]]
}

@test "a list that will not do is refused with the cause" {
	refused "new_wide is AMD's" spr "$amd"
	refused "NEW.TWO is Intel's" zen5 intel.json
	refused 'has no events for family 6 model 0x8f' spr events
	refused 'absent: No such file' zen6 events
	refused 'No such file or directory; --perfmon takes' spr nothing
	refused 'has no list of events; --perfmon takes' spr .
	echo '<!DOCTYPE html>' >page.json
	refused 'page.json, line 1:' spr page.json
	sed -i 's/0x1c7/c7h/' "$amd/core.json"
	refused 'the EventCode of new_wide must be a number' zen5 "$amd"
	sed -i '1s/.*/[/' "$amd/core.json"
	refused "neither the uncore's" zen5 "$amd"
}
