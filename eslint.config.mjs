import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';
import { importRule } from './eslint.imports.mjs';

const source = ['controllers', 'resources', 'appliers', 'runtime'].map((folder) => `${folder}/**/*.ts`);
const forbid = (...patterns) => ({ 'no-restricted-imports': ['error', { patterns }] });
const io = {
  regex: '^(node:(fs|child_process|http|https|tls|dns|os|process|timers)(/.*)?|execa|ky|ws|lowdb|winston)$',
  message: 'Deciding does no I/O: take it as an argument.',
};

export default typescript.config(
  { ignores: ['dist', '.cache', '.demo'] },
  js.configs.recommended,
  typescript.configs.recommended,
  {
    languageOptions: { globals: globals.node },
    rules: { '@typescript-eslint/no-unused-vars': ['error', { argsIgnorePattern: '^_', ignoreRestSiblings: true }] },
  },
  {
    files: source,
    plugins: { meshwright: { rules: { imports: importRule } } },
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error', 'meshwright/imports': 'error' },
  },
  {
    files: ['resources/**/*.ts'],
    rules: forbid(io),
  },
  {
    files: ['controllers/**/*.ts'],
    rules: {
      ...forbid(io),
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'Use the `now` that is passed in.' },
        { object: 'Math', property: 'random', message: 'Use the `random` that is passed in.' },
      ],
      'no-restricted-syntax': [
        'error',
        { selector: 'Literal[value="sh"]', message: 'Shell belongs in appliers/builtin or resources/shell.' },
        {
          selector: 'Literal[value=/^(debian|ubuntu|raspbian|alpine|fedora|rhel)$/]',
          message: 'What an OS needs is for its host to report: see appliers/family.ts.',
        },
      ],
      'no-restricted-globals': ['error', 'process', 'setTimeout', 'setInterval', 'fetch', 'crypto'],
    },
  },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.mocha },
    rules: { '@typescript-eslint/no-unused-expressions': 'off' },
  },
);
