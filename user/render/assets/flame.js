// SPDX-License-Identifier: GPL-2.0
// Zoom and search in a flame graph. Outside text reaches this only through attributes, and leaves
// only through textContent.
/* global MARGIN, SPAN, GLYPH_WIDTH */
const byId = id => document.getElementById(id);
const drawn = Array.from(byId('frames').children, g => ({
	g, name: g.dataset.name, left: +g.dataset.left, weight: +g.dataset.weight,
	depth: +g.dataset.depth, rect: g.querySelector('rect'), text: g.querySelector('text')
}));
let pattern = '';

function fit(name, width) {
	const room = Math.floor((width - 6) / GLYPH_WIDTH), chars = Array.from(name);
	if (chars.length <= room) return name;
	return room < 3 ? '' : chars.slice(0, room - 1).join('') + '\u2026';
}

function zoom(to) {
	for (const frame of drawn) {
		const from = Math.max(frame.left, to.left);
		const weight = Math.min(frame.left + frame.weight, to.left + to.weight) - from;
		frame.g.classList.toggle('hidden', weight <= 0);
		if (weight <= 0) continue;
		const x = MARGIN + (from - to.left) / to.weight * SPAN;
		const width = weight / to.weight * SPAN;
		frame.g.classList.toggle('outer', frame.depth < to.depth);
		frame.rect.setAttribute('x', x);
		frame.rect.setAttribute('width', width);
		frame.text.setAttribute('x', x + 3);
		frame.text.textContent = fit(frame.name, width);
	}
	byId('reset').classList.toggle('hidden', !to.depth);
}

function search(text) {
	let matches = name => name.includes(text), end = 0, sum = 0;
	try {
		const expression = new RegExp(text);
		matches = name => expression.test(name);
	} catch (error) {
		// What is no regular expression is looked for as it stands.
	}
	pattern = text;
	const found = drawn.filter(frame => frame.g.classList.toggle('match',
		text !== '' && frame.depth > 0 && matches(frame.name)));
	for (const frame of found.sort((a, b) => a.left - b.left)) {
		sum += Math.max(0, frame.left + frame.weight - Math.max(frame.left, end));
		end = Math.max(end, frame.left + frame.weight);
	}
	byId('search').textContent =
		text ? `Matched ${(100 * sum / drawn[0].weight).toFixed(2)}%` : 'Search';
}

function ask() {
	const text = prompt('Search for a regular expression', pattern);
	if (text !== null) search(text);
}

for (const frame of drawn) {
	frame.g.onclick = () => zoom(frame);
	frame.g.onmouseover = () =>
		byId('detail').textContent = frame.g.querySelector('title').textContent;
}
byId('reset').onclick = () => zoom(drawn[0]);
byId('search').onclick = ask;
byId('search').classList.remove('hidden');
addEventListener('keydown', event => {
	if (event.key === '/' || (event.key === 'f' && (event.ctrlKey || event.metaKey))) {
		event.preventDefault();
		ask();
	} else if (event.key === 'Escape') {
		zoom(drawn[0]);
		search('');
	}
});
