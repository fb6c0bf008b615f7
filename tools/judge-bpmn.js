// Has bpmn-moddle import each .bpmn file of a folder, and Camunda's linter check it.
// Prints one line for each complaint, then the number of files read. Exits 1 on any complaint.
//
//     node tools/judge-bpmn.js FOLDER

import { readFileSync, readdirSync } from 'node:fs';
import { createRequire } from 'node:module';
import { join } from 'node:path';

import { BpmnModdle } from 'bpmn-moddle';

const require = createRequire(import.meta.url);
const { Linter } = require('bpmnlint');
const NodeResolver = require('bpmnlint/lib/resolver/node-resolver');

/** @typedef {{ id: string, message: string, category: string }} Report */

const moddle = new BpmnModdle({
  zeebe: require('zeebe-bpmn-moddle/resources/zeebe.json'),
  modeler: require('modeler-moddle/resources/modeler.json'),
});
const linter = new Linter({
  config: { extends: 'plugin:camunda-compat/camunda-cloud-8-10' },
  resolver: new NodeResolver({ require }),
});

/**
 * Every import warning, and every lint report that would stop a deployment.
 * @param {string} xml
 * @returns {Promise<string[]>}
 */
async function complaints(xml) {
  /** @type {{ rootElement: unknown, warnings: { message: string }[] }} */
  const { rootElement, warnings } = await moddle.fromXML(xml);
  /** @type {Record<string, Report[]>} */
  const reports = await linter.lint(rootElement);
  return [
    ...warnings.map((warning) => `bpmn-moddle: ${warning.message}`),
    ...Object.entries(reports).flatMap(([rule, found]) =>
      found
        .filter((report) => report.category !== 'warn' && report.category !== 'info')
        .map((report) => `${rule}: ${report.id}: ${report.message}`),
    ),
  ];
}

const folder = process.argv[2];
const names = readdirSync(folder, { recursive: true, encoding: 'utf8' })
  .filter((name) => name.endsWith('.bpmn'))
  .sort();
for (const name of names) {
  for (const complaint of await complaints(readFileSync(join(folder, name), 'utf8'))) {
    console.log(`${name}: ${complaint}`);
    process.exitCode = 1;
  }
}
console.log(`${names.length} files read`);
