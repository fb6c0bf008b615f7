// The linter's packages are installed in tools/.

import { createRequire } from 'node:module';

const require = createRequire(new URL('tools/', import.meta.url));
const js = require('@eslint/js');
const globals = require('globals');

export default [
  { ignores: ['**/node_modules/', '**/target/', '**/.venv/'] },
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['cli/src/**'], languageOptions: { globals: globals.browser } },
];
