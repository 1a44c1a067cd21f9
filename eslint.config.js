const js = require('@eslint/js');
const { defineConfig, globalIgnores } = require('eslint/config');
const globals = require('globals');
const typescript = require('typescript-eslint');
const imports = require('./scripts/import-rules');

module.exports = defineConfig(
  globalIgnores(['build', 'dist', 'out', 'prebuilds']),
  js.configs.recommended,
  { languageOptions: { globals: globals.node } },
  { files: ['**/*.js'], languageOptions: { sourceType: 'commonjs' } },
  { files: ['test/**/*.js'], languageOptions: { globals: globals.jest } },
  {
    files: ['**/*.{ts,mts,cts}'],
    extends: [typescript.configs.strict],
    rules: {
      // Callbacks have C's signatures, so they often take arguments that they do not need.
      '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_' }],
    },
  },
  { files: ['lib/**/*.ts'], plugins: { imports }, rules: { 'imports/layers': 'error' } },
);
