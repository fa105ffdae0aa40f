import { describe, expect, test } from 'vitest';
import { buildProduct } from './build.ts';
import { type Event, scheduleOf, wholeRun } from './schedules.ts';
import { simulate } from './simulate.ts';

const product = await buildProduct();

describe('orders of events that are too rare to leave to a short search', () => {
  test('a backfill lands what a restart that was called off had fetched', async () => {
    const dying = wholeRun({ start: 'restart', stop: { before: 'create snapshots' }, fault: 'killed_before' });
    const events = [{ hours: 25 }, wholeRun({ change: 'revert' }), dying, wholeRun({ start: 'keep_history' })];
    const { commits } = await simulate(product, scheduleOf('windows', events));
    expect(commits.map(({ kind }) => kind)).toContain('keep_history');
  });

  test('replays of two old downloads do not displace a table that the source has gone back to', async () => {
    const replay = (pick: number) => wholeRun({ start: 'replay_run', pick });
    const events = [wholeRun({ change: 'revise' }), wholeRun({ change: 'revert' }), wholeRun(), replay(0), replay(1)];
    const { commits } = await simulate(product, scheduleOf('file', events));
    expect(commits.slice(0, 5).map(({ current }) => current.commit_seq)).toEqual([1, 2, 3, 4, 4]);
  });

  test('a replay rebuilds the published file, though a late invocation was served it under another name', async () => {
    const events: Event[] = [
      wholeRun({ stop: { before: 'request source' }, fault: 'timed_out' }),
      { resume: 0, pick: 0, stop: 'end' },
    ];
    const { bucket, commits } = await simulate(product, scheduleOf('file', events, { namesVary: true }));
    expect(bucket.keysUnder('raw/')).toHaveLength(1);
    expect(commits.map(({ raw }) => raw[0]!.key)).toEqual(Array(2).fill(bucket.keysUnder('raw/')[0]));
  });

  test('a replay rebuilds a published download, though its run fetched the release again', async () => {
    const events = [
      wholeRun({ stop: { before: 'create commits' } }),
      wholeRun({ start: 'replay_run', change: 'revise' }),
    ];
    const { commits } = await simulate(product, scheduleOf('releases', events));
    expect(commits.map(({ kind }) => kind)).toEqual(['replay', 'batch', 'replay', 'replay']);
  });

  test("a download is dated by its body's receipt, and not by one that a retry left without a body", async () => {
    const events: Event[] = [
      { change: 'revise', pick: 0 },
      wholeRun({ stop: { before: 'create raw' }, fault: 'reply_lost', change: 'break' }),
      wholeRun({ start: 'replay_all' }),
    ];
    const { commits } = await simulate(product, scheduleOf('releases', events));
    expect(commits.at(-1)).toMatchObject({ kind: 'replay', supersedes: [1] });
  });

  test('a merge that sleeps until its snapshot is removed has lost a race, and nothing is missing', async () => {
    const newRow = { change: 'add', pick: 0 };
    const laterRun = [newRow, { hours: 25 }, wholeRun()];
    const events = [
      wholeRun(),
      newRow,
      { hours: 1 },
      wholeRun({ stop: { before: 'open snapshots' } }),
      ...laterRun,
      ...laterRun,
    ];
    const { trace } = await simulate(product, scheduleOf('windows', events));
    expect(trace).toContainEqual(expect.stringContaining('delete snapshots/agency/jobs/0000000002/'));
  });

  test.each(['pull', 'windows'] as const)(
    'a %s is walked again if a record goes between two invocations',
    async (kind) => {
      const events = [
        wholeRun({ stop: { before: 'create raw' }, fault: 'crashed_after', change: 'delete', goesOn: true }),
      ];
      const { bucket, commits } = await simulate(product, scheduleOf(kind, events, { paging: 'offset' }));
      expect(commits[0]!.raw.filter(({ key }) => JSON.parse(bucket.text(key)!).offset === 0)).toHaveLength(2);
    },
  );

  test("a run that calls off another's restart at its last merge rebuilds the windows first", async () => {
    const events: Event[] = [
      wholeRun(),
      { edit: 'earlier_start' },
      wholeRun({ stop: { before: 'create snapshots' } }),
      { edit: 'markers' },
      wholeRun(),
      { edit: 'query' },
      wholeRun({ start: 'restart', stop: { before: 'request source' }, fault: 'killed_before' }),
    ];
    const { commits } = await simulate(product, scheduleOf('windows', events));
    const kinds = commits.map(({ kind }) => kind);
    expect(kinds.slice(kinds.indexOf('keep_history')).find((kind) => kind === 'replay' || kind === 'merge')).toBe(
      'replay',
    );
  });

  test('a run that rebuilds after its own pull does not publish that pull again over a newer one', async () => {
    const events: Event[] = [
      wholeRun({ stop: { before: 'advance checkpoint' }, change: 'add' }),
      { edit: 'markers' },
      { hours: 1 },
      wholeRun(),
    ];
    const { commits } = await simulate(product, scheduleOf('pull', events));
    expect(
      commits
        .filter(({ kind }) => kind === 'batch')
        .slice(1)
        .map(({ rows }) => rows),
    ).not.toContain(commits[0]!.rows);
  });

  test.each([
    ['has rebuilt', 'advance checkpoint', [{ edit: 'markers' }, { hours: 1 }, wholeRun({ change: 'add' })]],
    [
      'has lost a race to a replay of its own pull',
      'create commits',
      [wholeRun({ start: 'replay_run', change: 'add' })],
    ],
  ])('a run that %s gives its second pull a release of its own', async (_, before, meanwhile) => {
    const events = [wholeRun({ stop: { before } }), ...meanwhile] as Event[];
    const { commits } = await simulate(product, scheduleOf('pull', events));
    const second = commits.find(({ kind, run_id }) => kind === 'batch' && run_id.endsWith('.2'));
    expect(second?.source_release_id).toBe(`${commits[0]!.source_release_id}.2`);
  });

  test('a restart of an empty store is an ordinary first run', async () => {
    const { commits } = await simulate(product, scheduleOf('windows', [wholeRun({ start: 'restart' })]));
    expect(commits.slice(0, 2).map(({ kind }) => kind)).toEqual(['batch', 'merge']);
  });

  test('a replay that sleeps for a day does not take a later watermark for one from the future', async () => {
    const replay = wholeRun({ start: 'replay_run', stop: { before: 'put staging' } });
    const { commits } = await simulate(product, scheduleOf('windows', [wholeRun(), replay, { hours: 25 }, wholeRun()]));
    expect(commits[5]).toMatchObject({ kind: 'replay', watermark: commits[4]!.watermark });
  });

  test('a replay passes over a download that was withdrawn after it made its list', async () => {
    const events = [
      wholeRun({ change: 'revise' }),
      wholeRun(),
      wholeRun({ start: 'replay_all', stop: { before: 'create commits' } }),
      wholeRun({ start: 'withdraw_seq' }),
    ];
    const { commits } = await simulate(product, scheduleOf('releases', events));
    expect(commits.slice(2, 4)).toMatchObject([{ kind: 'withdraw' }, { kind: 'replay', supersedes: [1] }]);
  });
});
