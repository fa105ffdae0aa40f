import { expect, test } from 'vitest';
import { buildProduct } from './build.ts';
import { decode, encode, withBug } from './planted-bugs.ts';
import { searchSeveral } from './several.ts';

const product = await buildProduct();

test('parts, tables and calendars keep the five promises', async () => {
  const counts = await searchSeveral(product, { seed: 1, count: 60 });
  expect(counts.commits).toBeGreaterThan(300);
  expect(counts['runs with faults']).toBeGreaterThan(20);
});

test('the search finds a part that is taken for unchanged without asking', async () => {
  const fetchFromMemory = (fetch) => (state, context) => {
    const { objects } = context;
    const get = async (key) => {
      const found = await objects.get(key);
      if (!found || !key.includes('/parts/')) return found;
      const record = { ...decode(found.bytes), run_id: state.batch.run_id };
      return { ...found, bytes: encode(record) };
    };
    return fetch(state, { ...context, objects: { ...objects, get } });
  };
  const faulty = withBug(product, { plant: ({ fetch }) => ({ fetch: fetchFromMemory(fetch) }) });
  await expect(searchSeveral(faulty, { seed: 1, count: 60, shrinks: false })).rejects.toThrow(/Promise 4/);
});

test("the search finds a table that takes its parent's downloads newest first", async () => {
  const reversing = (fetch) => (state, context) => {
    const { objects } = context;
    const put = (key, body) => {
      const record = decode(body);
      const batches = record.batches?.toReversed().map((batch, order) => ({
        ...batch,
        from_parent: batch.from_parent && { ...batch.from_parent, order },
      }));
      return objects.put(key, encode({ ...record, batches }));
    };
    const isListing = context.entry.table_of && !context.run.input.replay && !state.batch.from_parent;
    return fetch(state, isListing ? { ...context, objects: { ...objects, put } } : context);
  };
  const faulty = withBug(product, { plant: ({ fetch }) => ({ fetch: reversing(fetch) }) });
  await expect(searchSeveral(faulty, { seed: 1, count: 200, shrinks: false })).rejects.toThrow(/puts older bytes/);
});
