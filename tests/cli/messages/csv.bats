#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# CSV as tail reads it. tests/unit/commands/tail/csv crosses the shapes with the dialects.

bats_require_minimum_version 1.5.0
load ../../support/json
load ../../support/tail

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	table_write 0 >times.csv
	lowskid tail times.csv --unit ns --percentile 99 --format json >times.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

# reads_as_times OPTION...: standard input gives what times.csv does.
reads_as_times() {
	local essence='{messages, incomplete, percentiles_ns, stages, shared, slow_messages}'
	diff <(jq "$essence" times.json) \
		<(lowskid tail - --percentile 99 --format json "$@" | jq "$essence")
}

# gives 'ROW ROW...' LATENCIES OPTION...: in ns and in the order of time. A ~ stands for a space.
gives() {
	tr ' ~' '\n ' <<<"$1" | lowskid tail - --over 0ns --format json "${@:3}" >last.json
	holds "[.slow_messages[].latency_ns] == [$2]" last.json
}

# refuses 'ROW ROW...' WORDS OPTION...
refuses() {
	run lowskid tail - "${@:3}" < <(tr ' ~' '\n ' <<<"$1")
	echo "$output"
	[[ $status == [12] && $output == *"$2"* ]]
}

@test "csv: the forms that spreadsheets and programs save" {
	{ printf '\xef\xbb\xbf' && sed -E 's/^id/"id"/; s/$/\r/' times.csv; } | reads_as_times --unit ns
	tr , '\t' <times.csv | iconv -t UTF-16 | reads_as_times --unit ns --encoding UTF-16
	{ printf 'sep=;\nRows;4000;;;;\n\n' && tr , ';' <times.csv && echo 'Total;;1;2;3;4'; } |
		reads_as_times --unit ns
	sed '1a ,,ns,ns,ns,ns' times.csv | sed -E 's/^[0-9]+/&.0/' | reads_as_times
	awk -F, -v OFS=, '{ print $6, $2, $4, $5, $3, $1 }' times.csv | reads_as_times --unit ns
	sed -E 's/[^,]+/ "&" /g; s/$/,,/' times.csv | reads_as_times --unit ns
	sed -E 's/[0-9]{7,}/="&"/g; 2000{p;s/.*/id,type,recv,decode,book,send/}' times.csv |
		reads_as_times --unit ns
	{ sed 1q times.csv && sed 1d times.csv | tac; } | reads_as_times --unit ns
	sed '1s/^/# /; s/,/   /g' times.csv | reads_as_times --unit ns
	sed 's/^/| /; s/,/ | /g; s/$/ |/; 1a |---|---|' times.csv | reads_as_times --unit ns
	tr , ';' <times.csv | sed -E 's/([0-9]{4,})([0-9]{3})/\1,\2/g' | reads_as_times --unit us
}

@test "csv: 32-bit TSC values may wrap, signed or not" {
	local lowest
	for lowest in 0 -2147483648; do
		# The wrap falls inside the 2,051st message, a slow one.
		awk -F, -v OFS=, -v lowest="$lowest" 'NR > 1 {
			for (i = 3; i <= 6; i++)
				$i = sprintf("%.0f", ($i * 2 + 2^32 - 420020000) % 2^32 + lowest)
		} 1' times.csv | reads_as_times --unit 2GHz
	done
	gives 'id,type,recv,decode,book,send 1,add,4294967000,4294967200,804,1104' 700 --unit 2GHz
}

@test "csv: one latency is read, whatever numbers stand beside it" {
	gives 'latency_ns 700 900 800' 700,900,800
	gives 'lots,wait~(ms) 1,4.5 2,3 4,7.25' 4500000,3e6,7250000
	gives 'order,price,lots,rtt_us 5,100,1,4 9,101,2,5 14,103,4,6' 4000,5000,6000
	holds '.slow_messages[2] | .tag_price == "103" and .tag_lots == "4"' last.json
	gives 'url,took /a,1.5ms /b,800µs /c,2s' 1500000,800000,2e9
	gives 'elapsed 00:00:01.5 00:01:00' 1.5e9,6e10
	gives 'at,latency_us 10:00:02,5 10:00:00,3 10:00:01,4' 3000,4000,5000
	gives 'timeStamp,elapsed,label,responseCode,Latency 1600000000000,30,a,200,20
1600000000900,45,b,200,40' 3e7,4.5e7
	holds '.slow_messages[1].at_ns == 9e8' last.json
	gives '7 9 8' 7000,9000,8000 --durations 1 --unit us
}

@test "csv: what can be read in two ways is refused, with an option for each that works" {
	local rows='id,parse_us,match_us 1,2,5 2,3,7 3,4,9'
	refuses "$rows" "--times 'parse_us,match_us' for timestamps, --durations 'parse_us,match_us'"
	gives "$rows" 3000,4000,5000 --times parse_us,match_us
	gives "$rows" 7000,10000,13000 --durations parse_us,match_us
	gives "$rows" 5000,7000,9000 --durations match_us

	rows='order_id,event,start_ns,end_ns 1,new,10,15 1,fill,20,27 2,new,30,31 2,fill,31,34'
	refuses "$rows" "--stage 'event' if they are the stages of one message, or --stage ''"
	gives "$rows" 17,4 --stage event
	gives "$rows" 5,7,1,3 --stage ''

	rows='flow,stage,start_ns,end_ns 1,a,10,15 1,b,15,30 2,a,40,41 2,b,41,45'
	refuses "$rows" "--id COLUMN if a message has several rows, or --id ''"
	gives "$rows" 20,5 --id flow
	gives "$rows" 5,15,1,4 --id ''

	rows='id,stage,time_us 1,a,10 1,b,20 1,c,40 2,a,50 2,b,60 2,c,90'
	refuses "$rows" "--times 'time_us' for timestamps, --durations 'time_us'"
	gives "$rows" 30000,40000 --times time_us
	gives "$rows" 70000,200000 --durations time_us

	rows='a,b 3/4/2025~23:59:59,4/4/2025~00:00:01'
	refuses "$rows" "--date-format '%m/%d/%Y %T' or --date-format '%d/%m/%Y %T'"
	gives "$rows" 2e9 --date-format '%d/%m/%Y %T'

	rows='latency_us 1.250 950'
	refuses "$rows" 'give --decimal . or --decimal ,'
	gives "$rows" 1250,950000 --decimal .
	gives "$rows" 1250000,950000 --decimal ,
	refuses 'version;latency_us 1.2;1.250 1.3;950' '--decimal'

	refuses 'created_at,closed_at,latency_ms 10:00:00,11:00:00,5' "--durations with the one"
	gives 'start_us,end_us,duration_us 10,15,5 20,27,7' 5000,7000
	refuses 'start_ns,end_ns,depth_at_start 1000,1700,3 2000,2900,1' 'Give --times' --unit ns
	refuses 'start,end 1712345678000,1712345678009' 'give --unit'
}

@test "csv: numbers that rise are no clock, and a unit alone makes no latency" {
	local rows='id,stock,sold 1,1000,1003 2,2000,2004 3,3000,3001'
	refuses "$rows" 'no column that is recognised as a time' --unit ns
	gives "$rows" 3,4,1 --times stock,sold --unit ns
	gives 'id,qty,recv,send 1,4,100000,100005 2,7,200000,200005 3,9,300000,300007' 5,5,7 --unit ns
	gives 'nic_ns,book_ns 100000,100003 200000,200004 300000,300001' 3,4,1
	gives 'in~(us),out~(us) 10.5,12.25' 1750
	refuses 'recv_ms,send_ms 500,502 490,491 505,507 495,497 501,503' "--durations 'recv_ms,send_ms'"
	refuses 'uptime_s 5 3 9 4' "--durations 'uptime_s'"
}

@test "csv: each column has its own unit" {
	gives 'start~(ms),endMicros 2,2500 3,3100' 500000,100000
	gives 'a,b 1600000000.000000001,1600000000.000000008' 7
	gives 'a,b 2,2500' 500000 --times a:ms,b:us
	gives 'latency_mS,msgs/s,bytes_per_sec 2,7,8 1,9,3' 2e6,1e6
	gives $'latency~(\xb5s) 2 1' 2000,1000
	refuses 'latency_us 5' "name the column as 'latency_us:ns'" --unit ns
	refuses 'start_tsc,end_tsc 5,9' '2.6GHz'
}

@test "csv: dates are checked, and times of day pass midnight" {
	gives 'a,b 2024-01-02T23:59:59.999999900Z,2024-01-03T01:00:00.000000150+01:00' 250
	gives 'a,b 23:59:58,23:59:59 23:59:59.5,00:00:02 00:00:03,00:00:03.5' 1e9,2.5e9,5e8
	gives 'a,b 3/4/2025~11:59:59.5~AM,3/4/2025~12:00:01~PM' 1.5e9
	gives 'a,b 28~Feb~2024~23:59:59,29~Feb~2024~00:00:00' 1e9
	refuses 'a,b 2023-02-28~10:00:00,2023-02-28~10:00:01 2023-02-29~10:00:00,2023-02-29~10:00:01' \
		"line 3 has '2023-02-29 10:00:00' for a, which is not a valid time"
	refuses 'a,b 2023-04-31~10:00:00,2023-04-31~10:00:01 2023-05-01~10:00:00,2023-05-01~10:00:01' \
		"line 2 has '2023-04-31 10:00:00'"
}

@test "csv: a row with its first and its last time is kept" {
	gives 'a,b,c 100,110,120 200,190,900 300,,330 400,999,440 500,510, 600,610,590' 20,700,30,40 \
		--times a,b,c --unit ns
	holds '.incomplete == 2 and [.slow_messages[].in_b_ns] == [10, 0, null, 40]' last.json
	gives 'op,latency_ns sum,5 #chat,6 mean,8' 5,6,8
	gives 'id,a_ns,b_ns,retry_ns 1,1,2, 2,1,2,7 3,1,, 4,2,2,' 3,10,4 --durations 2,3,4
	holds '.incomplete == 1' last.json
}

@test "csv: totals are no message, in any language" {
	gives 'id,latency_ns 1,5 2,7 Sum,12 Average,6' 5,7
	refuses 'latency_ns 5 7 6 5 9 32' "or give --id '' if it is a message"
	gives 'latency_ns 5 7 6 5 9 32' 5,7,6,5,9,32 --id ''
	refuses 'id;latency_ns 1;5 2;7 Mittel;6' "line 4 has 'Mittel' where the others have a number"
	gives 'id;latency_ns 1;5 2;7 Mittel;6' 5,7,6 --id id
	run -1 lowskid tail - --id 1 --stage 2 --times 3 --unit ns <<<'total;;3'
	[[ $output == *'has no rows with those times'* ]]
}

@test "csv: events make messages, and one that lacks an end is counted" {
	gives 'id,event,ts_ns a,in,10 b,in,12 a,mid,15 c,in,16 b,mid,17 a,out,20 c,mid,21 b,out,42
d,in,50 d,reject,53 e,out,60 a,in,70 a,mid,71 a,out,75' 10,30,3,5
	holds '.incomplete == 2 and [.slow_messages[].id] == ["a", "b", "d", "a"]' last.json
}

@test "csv: time in nested spans counts once, and time between them is named" {
	gives 'span_id,trace_id,span,start_ns,duration_ns 1,7,query,120,50 2,7,lock,130,10
3,7,request,100,100 4,8,request,300,20 5,8,query,330,5' 100,35
	holds '[.slow_messages[] | [.in_request_ns, .in_query_ns, .in_lock_ns, ."in_(between spans)_ns"]] ==
		[[50, 40, 10, null], [20, 5, null, 10]]' last.json
	gives 'id,stage,duration_ns 1,a,5 1,b,6 2,a,1 2,b,2' 11,3
	refuses 'id,stage,duration_ns 1,a,5 1,total,5' 'line 3 has a total'
	refuses 'id,stage,ts_ns,duration_ns 1,a,100,5 1,b,105,5' "--start 'ts_ns' if that is when"
}

@test "csv: what cannot be trusted is refused with the line and the fix" {
	run -1 lowskid tail - --unit ns < <(sed '2500s/,[0-9]*$/,soon/' times.csv)
	[[ $output == *"line 2500 has 'soon' for send"* ]]
	run -1 lowskid tail - < <(iconv -t UTF-16 times.csv)
	[[ $output == *"iconv -f UTF-16"* ]]
	refuses 'a,b 1.71235E+18,1.71235E+18' 'lost their last digits'
	refuses 'start_ns,end_ns 2.15104e+09,2.15105e+09' 'lost their last digits'
	refuses 'a,b 9:30:00,9:30:00 9:30:01,9:30:01' 'hidden their fractions'
	refuses 'a,b 30:00.0,30:00.1' 'needs its hours and seconds'
	refuses 'a,b,c 500,530,400 510,535,410' 'such as line 2, end before they begin' \
		--times a,b,c --unit ns
	refuses 'id,latency_us 1,5 2,6,5' 'line 3 has more cells'
	refuses 'id,size,latency_us 1,5,5 2,"5,6 3,"7,8' 'line 3 has a quote that is not closed'
	refuses 'latency_us 5 #DIV/0! 6' "line 3 has '#DIV/0!'"
	refuses 'id,latency_us' 'neither a capture nor a table'
	run -1 lowskid tail - </dev/null
}

@test "csv: times that a spreadsheet kept 15 digits of are refused where that matters" {
	local start=17123456780
	refuses "a,b $(printf "$start%s0000,$start%s0000 " 0101 0102 0203 0203 0307 0308 0400 0402)" \
		'lost their last digits'
	refuses "a,b $(printf "1712345678.%s,1712345678.%s " 00101 00102 00203 00203 003 00308 004 00402)" \
		'lost their last digits'
	gives "a,b $(printf "$start%s0000,$start%s0000 " 0101 0601 1203 1704 2307 2807 3400 3900)" \
		5e6,5.01e6,5e6,5e6
}

@test "csv: the options that tail prints repeat its reading" {
	printf '%s\n' "Trace ID,span,\"start, s\",end,it's" 1,a,1600000000.5,1600000001.5,x \
		1,b,1600000001.5,1600000003.5,x >spans.csv
	run -0 --separate-stderr lowskid tail spans.csv --format json
	holds '.percentiles_ns.max == 3e9' <<<"$output"
	local note=${stderr:?}
	[ "$(xargs lowskid tail spans.csv --format json <<<"${note#* with }")" = "$output" ]
}

@test "csv: the options that tail prints keep a role that was given as none" {
	printf '%s\n' id,stage,start_ns,duration_ns 1,a,10,5 1,b,30,7 2,a,50,1 2,b,60,3 >spans.csv
	local option note
	for option in --stage --start; do
		run -0 --separate-stderr lowskid tail spans.csv --format json "$option" ''
		[ "$(lowskid tail spans.csv --format json)" != "$output" ]
		note=${stderr:?}
		[ "$(xargs lowskid tail spans.csv --format json <<<"${note#* with }")" = "$output" ]
	done
}
