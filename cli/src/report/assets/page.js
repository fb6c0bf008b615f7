// The list of entries, and the keys that work everywhere.

import { button, html, markCurrent } from './dom.js';
import { Player } from './player.js';
import { coveragePage } from './coverage.js';

/** @type {Page} */
const page = JSON.parse(document.getElementById('data')?.textContent ?? '');
const main = html('main');
/** The entries' buttons, then the one for coverage. */
const items = page.entries.map((entry, index) => {
  const size = entry.steps.length > 0 && ` ${entry.steps.length} ${entry.steps.length === 1 ? 'step' : 'steps'}`;
  const content = [
    entry.tag && html('span', { class: 'tag', 'data-tag': entry.tag }, [entry.tag]),
    html('span', { class: 'quiet' }, [size]),
    html('span', { class: 'headline' }, [entry.headline]),
    html('code', { class: 'quiet' }, [entry.subtitle]),
  ];
  return button({}, content, () => choose(index));
});
if (page.run) items.push(button({}, ['What was covered and missed'], () => choose(page.entries.length)));

let chosen = 0;
/** @type {Player | null} */
let player = null;

/** @param {number} wanted */
function choose(wanted) {
  chosen = Math.max(0, Math.min(items.length - 1, wanted));
  const entry = page.entries[chosen];
  player = entry ? new Player(entry) : null;
  const empty = html('p', {}, ['There is nothing to show.']);
  main.replaceChildren(player?.element ?? (page.run ? coveragePage(page.run) : empty));
  main.scrollTop = 0;
  player?.open();
  markCurrent(items, chosen);
  items[chosen]?.scrollIntoView({ block: 'nearest' });
  history.replaceState(null, '', `#${chosen + 1}`);
}

function switchTheme() {
  const { style } = document.documentElement;
  const isDark = style.colorScheme ? style.colorScheme === 'dark' : matchMedia('(prefers-color-scheme: dark)').matches;
  style.colorScheme = isDark ? 'light' : 'dark';
}

/** @type {Record<string, (() => void) | undefined>} */
const KEYS = {
  j: () => choose(chosen + 1),
  k: () => choose(chosen - 1),
  ArrowRight: () => player?.go(player.step + 1),
  ArrowLeft: () => player?.go(player.step - 1),
  Home: () => player?.go(0),
  End: () => player?.go(Infinity),
  '+': () => player?.diagrams.zoomTo(player.diagrams.scale * 1.25),
  '-': () => player?.diagrams.zoomTo(player.diagrams.scale / 1.25),
  0: () => player?.diagrams.zoomTo(player.diagrams.fittingScale()),
  t: switchTheme,
};

addEventListener('keydown', (event) => {
  // In a box that has the keyboard's focus and more to show, the arrows scroll it.
  const box = document.activeElement?.closest('.box:focus-visible');
  const scrolls = event.key.startsWith('Arrow') && box && box.scrollWidth > box.clientWidth;
  const action = KEYS[event.key];
  if (!action || scrolls || event.ctrlKey || event.metaKey || event.altKey) return;
  event.preventDefault();
  action();
});

const listed = items.flatMap((item, index) => {
  const [group, before] = [page.entries[index]?.group ?? 'Run', page.entries[index - 1]?.group];
  return [group !== before && html('h3', {}, [group]), item];
});
document.title = `twinrun: ${page.title}`;
document.body.append(
  html('header', {}, [
    html('h1', {}, [document.title]),
    html('span', { class: 'quiet facts' }, [page.facts.join(' · ')]),
    html('span', { class: 'quiet' }, ['j k entries · ← → steps · + − 0 zoom']),
    button({}, ['Light or dark'], switchTheme),
  ]),
  html('nav', { 'aria-label': 'Entries' }, listed),
  main,
);
const chooseByAddress = () => choose((parseInt(location.hash.slice(1), 10) || 1) - 1);
addEventListener('hashchange', chooseByAddress);
chooseByAddress();
