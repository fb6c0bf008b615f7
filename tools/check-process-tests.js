// Checks files of tests against the schema of Camunda Process Test, and prints their instructions' types.
//
//   node check-process-tests.js SCHEMA FILE...

import { readFileSync } from 'node:fs';
import { Ajv } from 'ajv';

const [schema, ...files] = process.argv.slice(2).map((path) => JSON.parse(readFileSync(path, 'utf8')));
const ajv = new Ajv({ strict: false, validateFormats: false });
const isValid = ajv.compile(schema);

const types = new Set();
for (const file of files) {
  for (const { instructions } of file.testCases) {
    for (const { type } of instructions) {
      types.add(type);
    }
  }
  if (!isValid(file)) {
    throw new Error(`${ajv.errorsText(isValid.errors)}\n${JSON.stringify(file)}`);
  }
}
console.log([...types].sort().join(' '));
