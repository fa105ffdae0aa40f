// Bundles each file of lambdas/handlers/ into dist/bundles/NAME/index.mjs, so that deploying needs no bundler.
// It also bundles the command line and the library, which would otherwise spend half of their start on finding 400 small files.
import { chmodSync, copyFileSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { basename, join, posix } from 'node:path';
import { fileURLToPath } from 'node:url';
import { build } from 'esbuild';
import { compileScripts, writeScripts } from './cli-scripts.mjs';

const root = fileURLToPath(new URL('..', import.meta.url));
const handlers = join(root, 'lambdas', 'handlers');
const bin = join(root, 'dist', 'bin');
const outdir = join(root, 'dist', 'bundles');

const COMMON = {
  absWorkingDir: root,
  bundle: true,
  platform: 'node',
  target: 'node20',
  format: 'esm',
  // The SDK's ES modules shake down to the commands that we use.
  mainFields: ['module', 'main'],
  // cron-parser would bring luxon's CommonJS build, as a second copy.
  alias: { luxon: fileURLToPath(import.meta.resolve('luxon')) },
  logLevel: 'warning',
  // CommonJS libraries call require(), which an ES module lacks. It also finds the layer, through NODE_PATH.
  banner: {
    js: "import { createRequire as requireFrom } from 'node:module'; const require = requireFrom(import.meta.url);",
  },
};
// esbuild has printed the errors.
const bundle = (options) => build({ ...COMMON, ...options }).catch(() => process.exit(1));

/** The dependencies that most runs load. The others stay in node_modules. devDependencies, such as the SDK, are inlined. */
const INLINED = [
  'zod',
  '@exodus/bytes',
  'htmlparser2',
  'lossless-json',
  'luxon',
  'undici',
  'yaml',
  'cron-parser',
  'avsc',
  'yauzl',
  'numfmt',
  'tinyglobby',
  'picomatch',
  'p-map',
  'any-ascii',
  'content-disposition',
  'fastest-levenshtein',
  'http-link-header',
  '@duckdb/node-api',
];
const { dependencies } = JSON.parse(readFileSync(join(root, 'package.json'), 'utf8'));

/** The names that we take from CommonJS packages. `import` would scan their files for exports, which takes as long again as loading them. */
const REQUIRED = {
  '@duckdb/node-api': 'DuckDBInstance',
  commander: 'Command, CommanderError, InvalidArgumentError, Option',
};
const requireCommonJs = {
  name: 'require-commonjs',
  setup(bundler) {
    bundler.onResolve({ filter: RegExp(`^(${Object.keys(REQUIRED).join('|')})$`) }, ({ path, kind }) =>
      kind === 'require-call' ? undefined : { path, namespace: 'required' },
    );
    bundler.onLoad({ filter: /./, namespace: 'required' }, ({ path }) => ({
      contents: `export const { ${REQUIRED[path]} } = require('${path}');`,
      resolveDir: root,
    }));
  },
};

/** `import { z }` keeps all of zod, with its messages in 60 languages. Of `import * as z`, esbuild keeps what we use. */
const shakeZod = {
  name: 'shake-zod',
  setup: (bundler) =>
    bundler.onLoad({ filter: /\.ts$/ }, ({ path }) => ({
      contents: readFileSync(path, 'utf8').replace("import { z } from 'zod'", "import * as z from 'zod'"),
      loader: 'ts',
    })),
};

/** undici's index also loads fetch, WebSocket, caches and mocks, which takes longer than a small download. */
const shakeUndici = {
  name: 'shake-undici',
  setup: (bundler) =>
    bundler.onLoad({ filter: /undici[\\/]index\.js$/ }, () => ({
      contents: `
        Object.assign(require('./lib/dispatcher/dispatcher').prototype, require('./lib/api'));
        export const Agent = require('./lib/dispatcher/agent');
        export const Client = require('./lib/dispatcher/client');
        export const buildConnector = require('./lib/core/connect');
        export const errors = require('./lib/core/errors');`,
    })),
};

/** The tables of Chinese, Japanese and Korean encodings are seldom needed. Node skips a string much faster than 20,000 lines of code. */
const encodingsAsText = {
  name: 'encodings-as-text',
  setup: (bundler) =>
    bundler.onLoad({ filter: /multi-byte\.encodings\.json$/ }, ({ path }) => ({
      contents: `module.exports = JSON.parse(${JSON.stringify(readFileSync(path, 'utf8'))});`,
    })),
};

/**
 * esbuild has an entry point import every chunk that it reaches, and Node takes time over each import. One without
 * names does nothing if an earlier import has already run its chunk, so it is dropped.
 */
function dropIdleImports(outputs) {
  const reach = (file, reached) => {
    if (reached.has(file)) return;
    reached.add(file);
    for (const { path, kind, external } of outputs[file].imports)
      if (kind === 'import-statement' && !external) reach(path, reached);
  };
  for (const file of Object.keys(outputs)) {
    const reached = new Set();
    const code = readFileSync(join(root, file), 'utf8');
    const kept = code.replace(/^import (\{[^}]*\} from )?"(\.[^"]+)";\n/gm, (statement, names, specifier) => {
      const chunk = posix.join(posix.dirname(file), specifier);
      if (!names && reached.has(chunk)) return '';
      reach(chunk, reached);
      return statement;
    });
    writeFileSync(join(root, file), kept);
  }
}

const { metafile } = await bundle({
  entryPoints: { program: 'bin/cli/program.ts', library: 'bin/library.ts' },
  outdir: bin,
  // Each command still loads only what it needs.
  splitting: true,
  plugins: [requireCommonJs, shakeZod, shakeUndici, encodingsAsText],
  chunkNames: 'chunks/[name]-[hash]',
  external: [...Object.keys(dependencies).filter((name) => !INLINED.includes(name)), '@duckdb/node-bindings-*'],
  metafile: true,
});
dropIdleImports(metafile.outputs);
writeScripts(
  Object.keys(metafile.outputs).map((file) => join(root, file)),
  bin,
  COMMON.banner.js,
);
await bundle({ entryPoints: ['bin/landfall.ts'], outdir: bin, banner: {} });
compileScripts(bin);

// A task's bootstrap is written into the template, once for each step, so it is minified.
await bundle({
  entryPoints: ['lambdas/handlers/task/bootstrap.ts'],
  outfile: join(root, 'dist', 'task', 'bootstrap.cjs'),
  format: 'cjs',
  minify: true,
  // CDK's validation takes ${…} in a template for a parameter that lacks its Fn::Sub.
  supported: { 'template-literal': false },
  banner: {},
});
await bundle({
  entryPoints: ['lambdas/handlers/task/runtime.ts'],
  outfile: join(root, 'dist', 'task', 'runtime.mjs'),
  minifySyntax: true,
  plugins: [shakeZod],
});

/** Fetch reads a file too: to mask it, and to tell whether a release is out yet. */
const READING_STEPS = ['convert', 'fetch'];

/** The other steps reach the readers through `sourceFor` and `modeFor`, and never call one. They would be half of each bundle. */
const withoutReaders = {
  name: 'without-readers',
  setup: (bundler) =>
    bundler.onLoad({ filter: /readers[\\/]run-reader\.ts$/ }, () => ({
      contents: `export function runReader() { throw new Error('Only ${READING_STEPS.join(' and ')} have the readers.'); }`,
    })),
};

const bundleHandlers = (names, ...plugins) =>
  bundle({
    entryPoints: names.map((name) => ({ in: join(handlers, `${name}.ts`), out: `${name}/index` })),
    outdir,
    outExtension: { '.js': '.mjs' },
    // Names are kept, so that a stack trace reads without a source map.
    minifySyntax: true,
    plugins: [...plugins, shakeZod, shakeUndici, encodingsAsText],
    external: ['@duckdb/node-bindings-*'],
  });

await bundleHandlers(READING_STEPS);
// PDFium looks for its WebAssembly beside its code.
for (const name of READING_STEPS)
  copyFileSync(fileURLToPath(import.meta.resolve('@embedpdf/pdfium/pdfium.wasm')), join(outdir, name, 'pdfium.wasm'));

const handlerNames = readdirSync(handlers).flatMap((file) => (file.endsWith('.ts') ? basename(file, '.ts') : []));
await bundleHandlers(
  handlerNames.filter((name) => !READING_STEPS.includes(name)),
  withoutReaders,
);

// `status` and the report print commands that start with this path. An install sets the mode, but a clone has none.
chmodSync(join(root, 'dist', 'bin', 'landfall.js'), 0o755);
