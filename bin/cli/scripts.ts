// Loads the built command line, and keeps what V8 compiles for the next start. Node.js 20 can do that for a script
// but not for a module, so scripts/bundle.mjs writes each chunk as a script too.
import { createRequire, isBuiltin } from 'node:module';
import { join } from 'node:path';
import { cachedDataVersionTag } from 'node:v8';
import { Script } from 'node:vm';
import { ifPossible } from '../../lambdas/if-possible.ts';

const require = createRequire(import.meta.url);
// Importing one of Node's modules would also load all that it otherwise loads on demand.
const fs: typeof import('node:fs') = require('node:fs');
const { crc32 }: typeof import('node:zlib') = require('node:zlib');

/** Stands for `import()`. */
type Load = (specifier: string) => Promise<unknown>;
type Chunk = (load: Load, require: NodeJS.Require, url: string) => Promise<unknown>;

/** The scripts are in `scripts/` under `folder`, and their compiled code goes in `compiled/`. */
export function scriptLoader(folder: string): Load {
  const cache = join(folder, 'compiled', `${process.version}-${process.arch}-${cachedDataVersionTag()}`);
  const loaded = new Map<string, Promise<unknown>>();
  const uncached = new Map<string, { script: Script; sourceSum: number }>();

  async function run(name: string): Promise<unknown> {
    const filename = join(folder, 'scripts', name);
    const source = fs.readFileSync(filename);
    const sourceSum = crc32(source);
    // Without its cache, as in a read-only installation, a command only starts more slowly.
    const cachedData = ifPossible(() => readCode(join(cache, name), sourceSum));
    const script = new Script(source.toString(), { filename, ...(cachedData && { cachedData }) });
    if (!cachedData || script.cachedDataRejected) uncached.set(name, { script, sourceSum });
    return (script.runInThisContext() as Chunk)(load, require, import.meta.url);
  }

  async function load(specifier: string): Promise<unknown> {
    if (isBuiltin(specifier)) return Object.create(require(specifier), { default: { value: require(specifier) } });
    if (!specifier.startsWith('.')) return import(specifier);
    const name = specifier.slice(specifier.lastIndexOf('/') + 1);
    return loaded.get(name) ?? loaded.set(name, run(name)).get(name);
  }

  // V8 compiles a function when it is first called, so the code is taken last.
  process.once('exit', () =>
    ifPossible(() => {
      if (uncached.size > 0) fs.mkdirSync(cache, { recursive: true });
      for (const [name, { script, sourceSum }] of uncached)
        writeCode(join(cache, name), script.createCachedData(), sourceSum);
    }),
  );
  return load;
}

const CHECKSUM_BYTES = 4;

/**
 * V8 runs the code of any script of the same length, and crashes on damaged code. So a file ends in a checksum of the
 * script and its code together. That also tells a file which another process is still writing.
 */
function readCode(path: string, sourceSum: number): Buffer | undefined {
  const kept = fs.readFileSync(path);
  const code = kept.subarray(0, -CHECKSUM_BYTES);
  return kept.readUInt32LE(code.length) === crc32(code, sourceSum) ? code : undefined;
}

function writeCode(path: string, code: Buffer, sourceSum: number): void {
  const checksum = Buffer.alloc(CHECKSUM_BYTES);
  checksum.writeUInt32LE(crc32(code, sourceSum));
  fs.writeFileSync(path, Buffer.concat([code, checksum]));
}
