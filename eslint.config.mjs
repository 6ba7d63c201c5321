import js from '@eslint/js';
import globals from 'globals';
import typescript from 'typescript-eslint';

const source = ['controllers', 'resources', 'appliers', 'runtime'].map((folder) => `${folder}/**/*.ts`);
const ours = (folders, message) => ({ regex: `^(\\.\\./)+(${folders})/`, message });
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
    rules: { '@typescript-eslint/explicit-module-boundary-types': 'error' },
  },
  {
    files: ['resources/**/*.ts'],
    rules: forbid(ours('controllers|appliers|runtime', 'resources/ imports nothing of ours.'), io),
  },
  {
    files: ['controllers/**/*.ts'],
    rules: {
      ...forbid(
        ours('controllers|appliers|runtime', 'A controller imports only resources/.'),
        { regex: '^\\.\\./[^.]', message: 'Controllers never import each other: read a record instead.' },
        io,
      ),
      'no-restricted-properties': [
        'error',
        { object: 'Date', property: 'now', message: 'Use the `now` that is passed in.' },
        { object: 'Math', property: 'random', message: 'Use the `random` that is passed in.' },
      ],
      'no-restricted-globals': ['error', 'process', 'setTimeout', 'setInterval', 'fetch', 'crypto'],
    },
  },
  {
    files: ['appliers/**/*.ts'],
    rules: forbid(ours('controllers|runtime', 'An applier imports only resources/.')),
  },
  {
    files: ['runtime/**/*.ts'],
    ignores: ['runtime/plane/reconcile/**'],
    rules: forbid(ours('controllers', 'Only runtime/plane/reconcile/ imports controllers.')),
  },
  {
    files: ['test/**'],
    languageOptions: { globals: globals.mocha },
    rules: { '@typescript-eslint/no-unused-expressions': 'off' },
  },
);
