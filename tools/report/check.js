// Uses the pages that cli/tests/it/report.rs writes as a person would.
//
//     node tools/report/check.js chromium|firefox FOLDER TEXT
//
// TEXT is the markup that the known bug has for a label, a variable and a note.

/* global document, history, location */

import assert from 'node:assert/strict';

import { inBrowser } from './reader.js';

/** @typedef {(reader: import('./reader.js').Reader) => Promise<void>} Check */

const [browser, folder, markup] = process.argv.slice(2);
const [report, earlier, explored] = ['report', 'earlier', 'explore'].map((name) => `${folder}/${name}.html`);

/** @type {Check} */
async function aReplayFailureOpensAtItsStep(reader) {
  await reader.open(report);
  await reader.follow('nav', 'replay/JOBS');
  assert.match(await reader.text('.counter'), /^Step 2 of 2/);
  assert.match(await reader.text('.divergent mark'), /JOB_BATCH ACTIVATED/);
  assert.match(await reader.text('.evidence'), /processing .*00:05:00\n +replay .*03:05:00/);
  assert.match(await reader.text('.command code'), /^twinrun repro .* --fault R6$/);
  assert.equal(await reader.count('.token'), 1);
  await reader.press('Home');
  assert.equal(await reader.count('.token'), 0);
  assert.equal(await reader.count('.divergent.later'), 1);
}

/** @type {Check} */
async function aLeftoverIsToldInWords(reader) {
  await reader.open(report);
  await reader.follow('nav', 'EVENT_TRIGGER');
  assert.match(await reader.text('.evidence'), /expected .*\n +actual /);
  assert.doesNotMatch(await reader.text('.evidence'), /[{}]/);
  assert.match(await reader.text('.steps'), /shows here/);
  assert.equal(await reader.count('.shape.finding'), 1);
}

/** @type {Check} */
async function aBrokenInvariantAndEndlessWorkAreToldInWords(reader) {
  await reader.open(report);
  await reader.follow('nav', 'invariants/');
  assert.match(await reader.text('.evidence'), /the job of task_1\n +expected +no entry\n +actual /);
  assert.match(await reader.text('.steps'), /fail the job.*shows here/);
  assert.deepEqual(await reader.elements('.shape.finding'), ['task_1']);
  await reader.follow('nav', 'progress/idle');
  assert.match(await reader.text('.evidence'), /after step 2\n +expected +nothing left to do\n +engine /);
  assert.match(await reader.text('.steps'), /shows here/);
}

/** @type {Check} */
async function listenersAndMappingsAreShown(reader) {
  await reader.open(report);
  await reader.follow('nav', '+execution-listener');
  assert.match(await reader.text('[aria-label="model"]'), /boundary_1 \(.*execution listener/);
  await reader.follow('nav', 'output-mapping');
  assert.match(await reader.text('[aria-label="model"]'), /task_1 \(.*output mapping/);
}

/** @type {Check} */
async function otherSubjectsShowTheirStepsLogAndRows(reader) {
  await reader.open(report);
  await reader.follow('nav', 'replay/ACCOUNTS');
  assert.match(await reader.text('.evidence'), /processing +changed_at_ms.*\n +replay /);
  assert.match(await reader.text('.steps'), /withdraw.*shows here/);
  assert.equal(await reader.count('.batch'), 3);
  await reader.follow('nav', 'redelivery/job_state');
  assert.match(await reader.text('.evidence'), /live +completed_items 2\n +rebuilt +completed_items 1/);
  assert.match(await reader.text('[aria-label="steps"]'), /gets ItemCompleted .* again/);
  assert.match(await reader.text('[aria-label="log"]'), /JobCreated .*"total":1/);
}

/** @type {Check} */
async function aWrongElementIsMarked(reader) {
  await reader.open(report);
  await reader.follow('nav', 'typed-start');
  assert.ok((await reader.elements('.shape.finding')).includes('end_1'));
  assert.notEqual(await reader.style('.finding .body', 'stroke'), await reader.style('.shape:not(.finding) .body', 'stroke'));
  assert.doesNotMatch(await reader.text('.evidence'), /\d more/);
  assert.match(await reader.text('[aria-label="model"]'), /start_2 \(event start message/);
}

/** @type {Check} */
async function aLongModelFollowsItsTokenAndItsTextStaysText(reader) {
  await reader.open(report);
  await reader.follow('nav', 'known/unrecorded');
  assert.equal(await reader.count('.shape'), 100);
  assert.equal(await reader.count('.shape rect[x="14700"][y="77"]'), 1);
  assert.deepEqual(await reader.elements('.token'), ['task_99']);
  assert.ok(await reader.sees('.token circle'));
  await reader.press('ArrowLeft');
  assert.deepEqual(await reader.elements('.token'), ['task_1']);
  assert.equal(await reader.count('.shape.done'), 1);
  await reader.press('0');
  assert.ok(await reader.page.$eval('.diagrams', (box) => box.scrollWidth <= box.clientWidth));

  for (const place of ['.shape title', '.variable', 'article > p']) assert.ok((await reader.text(place)).includes(markup), place);
  assert.equal(await reader.count('b'), 0);

  await reader.page.focus('.command button');
  const reached = new Set();
  for (let press = 0; press < 10; press++) {
    await reader.press('Tab');
    reached.add(await reader.page.evaluate(() => document.activeElement?.getAttribute('aria-label')));
  }
  for (const label of ['Previous step', 'Next step', 'Zoom in', 'Diagram', 'Log of partition 1']) assert.ok(reached.has(label), label);
}

/** @type {Check} */
async function theArrowsStepAfterAClickInTheLog(reader) {
  await reader.open(report);
  await reader.follow('nav', 'known/unrecorded');
  const { x, y } = await reader.centre('.log');
  await reader.page.mouse.click(x, y);
  for (const [key, step] of /** @type {const} */ ([['ArrowLeft', 1], ['ArrowLeft', 0], ['End', 2]])) {
    await reader.press(key);
    assert.match(await reader.text('.counter'), new RegExp(`^Step ${step} `));
    assert.ok(await reader.sees('.batch.now > div'), `the log follows to step ${step}`);
  }
}

/** @type {Check} */
async function backAndOldLinksLeadToTheSameEntry(reader) {
  await reader.open(earlier);
  const first = await reader.text('h2');
  await reader.press('ArrowLeft');
  const link = await reader.page.evaluate(() => location.hash);
  await reader.press('j');
  assert.notEqual(await reader.text('h2'), first);
  await reader.page.evaluate(() => history.back());
  await reader.waitForHeading(first);

  await reader.open(report);
  assert.notEqual(await reader.text('h2'), first);
  await reader.open(report, link);
  assert.equal(await reader.text('h2'), first);
  assert.match(await reader.text('.counter'), /^Step 1 of 2/);
  await reader.open(explored, link);
  assert.equal(await reader.text('h2'), 'This entry has gone');
}

/** @type {Check} */
async function aFindingInAWideModelStaysInView(reader) {
  await reader.open(explored);
  await reader.follow('nav', 'All checked');
  assert.deepEqual(await reader.elements('.token.waiting'), ['taken']);
  assert.deepEqual(await reader.elements('.edge.awaited'), ['not_taken']);
  for (const key of /** @type {const} */ (['Shift', '+', '+', '+', '-', '0', '+', '+', '+', '+', '+', '+', '+'])) {
    await reader.press(key);
    assert.ok(await reader.sees('.finding .body'), `after ${key}`);
  }
  const [before, { x, y }] = [await reader.centre('.finding .body'), await reader.centre('.diagrams')];
  await reader.page.mouse.move(x, y);
  await reader.page.mouse.down();
  await reader.page.mouse.move(x + 120, y, { steps: 3 });
  await reader.page.mouse.up();
  assert.ok(Math.abs((await reader.centre('.finding .body')).x - before.x - 120) < 5, 'dragging pans');
  assert.equal(await reader.page.evaluate(() => String(document.getSelection())), '');
}

/** @type {Check} */
async function aSmallModelIsSeenWhole(reader) {
  await reader.open(explored);
  await reader.follow('nav', 'Both done');
  assert.ok(await reader.page.$eval('.diagrams', (box) => box.scrollHeight <= box.clientHeight));
}

/** @type {Check} */
async function aModelIsFoundAmongAHundred(reader) {
  await reader.open(explored);
  const groups = (await reader.text('nav h3')).replace(/ \(\d+\)/g, '').split('\n');
  assert.deepEqual(groups, ['Findings', 'Refused files', 'Notes', 'Accepted', 'Files with findings', 'Clean files']);
  await reader.press('/');
  await reader.page.keyboard.type('process number77');
  assert.equal(await reader.count('nav a'), 1);
  assert.ok(await reader.sees('nav .file'));
  await reader.press('Enter');
  assert.match(await reader.text('h2'), /clean-77\.bpmn$/);

  await reader.open(explored, '#entry=wide.bpmn');
  await reader.follow('.related', 'All checked');
}

/** @type {Check} */
async function eachKindOfEntryLooksLikeWhatItIs(reader) {
  await reader.open(explored);
  const colours = new Set([await reader.style('h2 .tag', 'color')]);
  await reader.follow('nav', 'no-flow-taken');
  assert.match(await reader.text('article > p'), /This is a note/);
  colours.add(await reader.style('.finding .body', 'stroke'));
  await reader.follow('nav', 'Never both');
  assert.match(await reader.text('article'), /This is accepted.*It is only a sketch\./s);
  colours.add(await reader.style('.finding .body', 'stroke'));
  assert.equal(colours.size, 3);
  await reader.follow('nav', 'draft.bpmn');
  assert.match(await reader.text('.evidence'), /"Send the bill" \(task_2\)/);
  assert.deepEqual(await reader.elements('.shape.finding'), ['task_2']);
}

/** @type {Check} */
async function aNarrowWindowHidesNothing(reader) {
  for (const width of [800, 900]) {
    await reader.open(earlier, '', width);
    for (const part of ['.evidence', '.legend', '[aria-label="Next step"]', '[aria-label="Zoom in"]', '.diagrams']) {
      assert.ok(await reader.sees(part), `${part} at ${width}`);
    }
  }
}

/** @type {Check} */
async function coverageShowsInBothThemes(reader) {
  await reader.open(earlier, '#entry=coverage');
  assert.match(await reader.text('h2'), /^\d+ of \d+ features were executed$/);
  assert.match(await reader.text('h3'), /never executed/);
  const first = await reader.style('body', 'background-color');
  await reader.press('t');
  assert.notEqual(await reader.style('body', 'background-color'), first);
}

await inBrowser(browser, async (reader) => {
  await aReplayFailureOpensAtItsStep(reader);
  await aLeftoverIsToldInWords(reader);
  await aBrokenInvariantAndEndlessWorkAreToldInWords(reader);
  await aWrongElementIsMarked(reader);
  await listenersAndMappingsAreShown(reader);
  await otherSubjectsShowTheirStepsLogAndRows(reader);
  await aLongModelFollowsItsTokenAndItsTextStaysText(reader);
  await theArrowsStepAfterAClickInTheLog(reader);
  await backAndOldLinksLeadToTheSameEntry(reader);
  await aFindingInAWideModelStaysInView(reader);
  await aSmallModelIsSeenWhole(reader);
  await aModelIsFoundAmongAHundred(reader);
  await eachKindOfEntryLooksLikeWhatItIs(reader);
  await aNarrowWindowHidesNothing(reader);
  await coverageShowsInBothThemes(reader);
});
