// What a run covered and missed.

import { html, section } from './dom.js';

/** @type {(count: number) => string} */
const figure = (count) => count.toLocaleString('en');

/** @type {(counts: [string, number][], cases: number) => HTMLElement} */
function countList(counts, cases) {
  const rows = counts.map(([name, count]) =>
    html('li', {}, [
      html('span', {}, [name]),
      html('span', { class: 'quiet' }, [figure(count)]),
      html('meter', { value: count, max: Math.max(cases, 1), 'aria-label': `share of cases for ${name}` }),
    ]),
  );
  return html('ul', { class: 'counts' }, rows);
}

/** @type {(run: Coverage) => HTMLElement} */
export function coveragePage(run) {
  const features = Object.entries(run.features).sort((a, b) => a[1] - b[1]);
  const missed = features.filter(([, count]) => count === 0).map(([name]) => name);
  const covered = features.slice(missed.length);
  /** @type {(title: string, names: string[]) => Content} */
  const gaps = (title, names) => names.length > 0 && section(title, [html('p', { class: 'bad' }, [names.join(', ')])]);
  return html('article', {}, [
    html('h2', {}, [`${covered.length} of ${features.length} features were executed`]),
    html('p', { class: 'quiet' }, [
      `The median case executed ${run.median_elements} flow nodes, with ${run.median_steps} steps that took effect.`,
    ]),
    gaps('ended early', run.ended_at_known_bugs),
    gaps('cases in which a check abstained', run.abstained),
    gaps('never executed', missed),
    gaps('checks not run', run.checks_not_run),
    section('cases that passed each check', [countList(Object.entries(run.checks), run.cases)]),
    section('cases that executed each feature, the rarest first', [countList(covered, run.cases)]),
  ]);
}
