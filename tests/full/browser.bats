#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0
# The flame graph in headless Chromium, driven by the events that a user causes.

load ../support/json

HOSTILE='</text><script>document.documentElement.setAttribute("broken",1)</script>'

setup_file() {
	cd "$BATS_FILE_TMPDIR" || return
	printf '%s\n' 'main;parse;lex 200' 'main;parse 100' 'main;match;walk;walk 600' "main;$HOSTILE 100" |
		lowskid flame - | sed '$d' >driven.svg
	cat >>driven.svg <<-'EOF'
		<script><![CDATA[
		const named = name => Array.from(document.querySelectorAll('#frames g'))
		  .find(g => g.dataset.name.startsWith(name));
		const widths = () => ['parse', 'lex', 'match']
		  .map(name => Math.round(named(name).querySelector('rect').getBoundingClientRect().width));
		const press = key => dispatchEvent(new KeyboardEvent('keydown', { key }));
		const click = element => element.dispatchEvent(new MouseEvent('click', { bubbles: true }));
		const find = text => {
		  window.prompt = () => text;
		  press('/');
		  return [document.getElementById('search').textContent,
		    document.querySelectorAll('.match').length];
		};
		const seen = { first: widths() };
		click(named('parse'));
		seen.zoomed = widths();
		press('Escape');
		seen.reset = widths();
		seen.found = [find('^(walk|lex)$'), find('setAttribute('), find('nonesuch')];
		click(named('</text>'));
		named('</text>').dispatchEvent(new MouseEvent('mouseover'));
		seen.label = named('</text>').querySelector('text').textContent;
		seen.detail = document.getElementById('detail').textContent;
		seen.scripts = document.querySelectorAll('script').length;
		seen.broken = document.documentElement.hasAttribute('broken');
		document.documentElement.setAttribute('seen', btoa(JSON.stringify(seen)));
		]]></script></svg>
	EOF
	HOME=$PWD chromium --headless --no-sandbox --disable-gpu --window-size=1400,800 \
		--host-resolver-rules='MAP * ~NOTFOUND' --disable-background-networking \
		--dump-dom "file://$PWD/driven.svg" 2>chromium.log |
		grep -oP ' seen="\K[^"]+' | base64 -d >seen.json
}

setup() {
	cd "$BATS_FILE_TMPDIR" || return
}

@test "a click zooms to a frame and hides its siblings, and Escape goes back" {
	holds '.first == [354, 236, 708] and .zoomed == [1180, 787, 0] and .reset == .first' seen.json
}

@test "a search marks frames, and counts a recursion once" {
	holds '.found == [["Matched 80.00%", 3], ["Matched 10.00%", 1], ["Matched 0.00%", 0]]' seen.json
}

@test "a function named like markup stays text" {
	jq_true --arg name "$HOSTILE" '.label == $name and (.detail | startswith($name)) and
		.scripts == 2 and (.broken | not)' seen.json
}
