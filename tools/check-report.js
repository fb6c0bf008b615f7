// Uses the page that cli/tests/it/report.rs writes as a person would, in headless Chromium.
//
//     node tools/check-report.js PAGE.html TEXT
//
// TEXT is the markup that the page's last failure has for a label, a variable and a note.

/* global document, getComputedStyle */

import assert from 'node:assert/strict';
import { pathToFileURL } from 'node:url';

import { chromium } from 'playwright-core';

const [file, markup] = process.argv.slice(2);
const browser = await chromium.launch({ executablePath: process.env.CHROMIUM ?? '/usr/bin/chromium' });
try {
  const context = await browser.newContext({ offline: true, viewport: { width: 1280, height: 800 } });
  const page = await context.newPage();
  /** @type {string[]} */
  const problems = [];
  page.on('pageerror', (error) => problems.push(error.message));
  page.on('console', (message) => problems.push(message.text()));
  page.on('request', (request) => request.isNavigationRequest() || problems.push(request.url()));
  await page.goto(pathToFileURL(file).href);

  /** @type {(selector: string) => Promise<string>} */
  const text = async (selector) => (await page.locator(selector).allTextContents()).join('\n');
  /** @type {() => Promise<(string | null)[]>} */
  const tokens = () =>
    page.locator('.token').evaluateAll((all) => all.map((token) => token.getAttribute('data-element')));
  /** @type {() => Promise<string>} */
  const background = () => page.evaluate(() => getComputedStyle(document.body).backgroundColor);

  // A replay failure opens at its step, with the record, the difference and the command.
  assert.match(await text('h2'), /the replaying engine's state differs/);
  assert.match(await text('.counter'), /^Step 2 of 2/);
  assert.match(await text('.parting mark'), /JOB_BATCH ACTIVATED/);
  assert.match(await text('.evidence'), /processing .*00:05:00\n +replay .*03:05:00/);
  assert.match(await text('.command code'), /^twinrun repro .* --fault R6$/);
  assert.equal((await tokens()).length, 1);
  await page.keyboard.press('Home');
  assert.deepEqual(await tokens(), []);
  assert.equal(await page.locator('.parting.later').count(), 1);

  // A user's model of 100 nodes keeps its own diagram, and the view follows the token.
  await page.keyboard.press('j');
  assert.equal(await page.locator('.shape').count(), 100);
  assert.equal(await page.locator('.shape rect[x="14700"][y="77"]').count(), 1);
  assert.deepEqual(await tokens(), ['task_99']);
  const box = await page.locator('.token').boundingBox();
  assert.ok(box && box.x > 0 && box.x < 1280, 'the token is in view');
  await page.keyboard.press('ArrowLeft');
  assert.deepEqual(await tokens(), ['task_1']);
  assert.equal(await page.locator('.shape.done').count(), 1);
  await page.keyboard.press('0');
  assert.ok(await page.locator('.diagrams').evaluate((all) => all.scrollWidth <= all.clientWidth));

  // Labels, variables and notes stay text.
  assert.ok((await text('.shape title')).includes(markup));
  assert.ok((await text('.variable')).includes(markup));
  assert.ok((await text('article > p')).includes(markup));
  assert.equal(await page.locator('b').count(), 0);

  // Every control can be reached with Tab.
  const reached = new Set();
  for (let press = 0; press < 20; press++) {
    await page.keyboard.press('Tab');
    reached.add(await page.evaluate(() => document.activeElement?.getAttribute('aria-label')));
  }
  for (const label of ['Previous step', 'Next step', 'Zoom in', 'Diagram', 'Log of partition 1']) {
    assert.ok(reached.has(label), label);
  }

  await page.keyboard.press('j');
  assert.match(await text('h2'), /^\d+ of \d+ features were executed$/);
  assert.match(await text('h3'), /never executed/);

  const light = await background();
  await page.emulateMedia({ colorScheme: 'dark' });
  assert.notEqual(await background(), light);
  await page.keyboard.press('t');
  assert.equal(await background(), light);

  assert.deepEqual(problems, []);
} finally {
  await browser.close();
}
