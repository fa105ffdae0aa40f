// SDMX-ML data. One pass finds the components and the groups, and the second gives a row for each observation.
import { quoting, sourceError } from '../../errors.ts';
import { checkLimit } from '../limits.ts';
import { cubeTable, type Facts, figureOf } from './cube/cube.ts';
import { type Component, NOTES, type Scope, SdmxMessage } from './cube/sdmx-message.ts';
import { declaredText } from './declared-text.ts';
import { type Reader, wordsOf } from './reader.ts';
import { XmlDocument } from './xml/document.ts';
import { addTo } from '../lists.ts';

/** A structure-specific message does not say what is a dimension. These concepts describe a series or an observation. */
const ATTRIBUTE =
  /^(?:OBS_|TITLE|DECIMALS|SOURCE_|COMMENT|CONF_|EMBARGO)|(?:_DATE|_UPDATE)$|^(?:UNIT_MULT|POWERCODE|SCALE|TIME_FORMAT|COLLECTION|COMPILATION|COVERAGE|BREAKS|OVERLAP|BASE_PER)$/;
const CODE = /^[\w@$%.+-]+$/;
const PERIOD = /^TIME(?:_PERIOD)?$/;

/** Groups give their attributes to the observations that share their codes. */
class Groups {
  /** Each group's dataset and values, as JSON, which keeps no chunk of the file alive. */
  private readonly found: string[] = [];
  private length = 0;

  add({ dataset, values }: Scope): void {
    const text = JSON.stringify([dataset, values]);
    checkLimit('cubeMetadata', (this.length += text.length), 'The file');
    this.found.push(text);
  }

  /** A group has some of the `codes`, and holds for any value of the others. */
  applier(codes: Component[]): (scope: Scope) => void {
    const kinds = new Map<string, { places: number[]; groups: Map<string, (string | null)[][]> }>();
    const keyOf = (dataset: number, places: number[], values: (string | null)[]): string =>
      `${dataset} ${places.map((at) => values[at]).join(' ')}`;
    for (const text of this.found.splice(0)) {
      const [dataset, values] = JSON.parse(text) as [number, (string | null)[]];
      const places = codes.flatMap(({ at }) => (values[at] ? at : []));
      const kind = kinds.get(String(places)) ?? { places, groups: new Map() };
      checkLimit('sdmxKinds', kinds.set(String(places), kind).size, 'The file');
      const key = keyOf(dataset, places, values);
      addTo(kind.groups, key, values);
    }
    return ({ dataset, values }) => {
      for (const { places, groups } of kinds.values()) {
        for (const group of groups.get(keyOf(dataset, places, values)) ?? [])
          for (let at = 0; at < group.length; at++) values[at] ||= group[at] ?? '';
      }
    };
  }
}

/** What the first pass learns from the closed scopes. */
class Survey {
  readonly groups = new Groups();
  /** The first dataset's values, and the places in which another dataset differs. */
  dataset: string[] | undefined;
  private readonly differing = new Set<number>();
  observations = 0;
  /** For each component, how many observations have it, and how many of those have a code there. */
  readonly filled: number[] = [];
  readonly coded: number[] = [];
  private previous: string[] = [];
  private readonly wasCode: boolean[] = [];

  see(scope: Scope): void {
    const { level, values } = scope;
    if (level === 'dataset') this.addDataset(values);
    // In SDMX 2.0 a generic group holds its series, which have its attributes already.
    if (level === 'group' && !scope.hasChildren) this.groups.add(scope);
    if (level !== 'observation') return;
    this.observations++;
    for (let at = 0; at < values.length; at++) {
      const value = values[at];
      if (!value) continue;
      this.filled[at] = (this.filled[at] ?? 0) + 1;
      if (value !== this.previous[at]) this.wasCode[at] = CODE.test(value);
      if (this.wasCode[at]) this.coded[at] = (this.coded[at] ?? 0) + 1;
    }
    this.previous = values;
  }

  private addDataset(values: string[]): void {
    const first = (this.dataset ??= values);
    for (let at = 0; at < Math.max(first.length, values.length); at++)
      if (first[at] !== values[at]) this.differing.add(at);
  }

  /** Where the message does not say, every code that all series have is taken, so that no dimension is missed. */
  isDimension({ name, at, levels, isDimension }: Component, isGeneric: boolean, hasSeries: boolean): boolean {
    if (this.filled[at] !== this.observations) return false;
    if (isGeneric || PERIOD.test(name)) return isDimension || !isGeneric;
    const isPlaced = levels.has('series') || (levels.has('observation') && !hasSeries);
    return isPlaced && this.coded[at] === this.observations && name !== NOTES && !ATTRIBUTE.test(name);
  }

  /** An attribute that all datasets share is metadata. A unit stays beside its figures, since another file may have another. */
  isFact({ name, at, levels }: Component): boolean {
    return levels.size === 1 && levels.has('dataset') && !name.startsWith('UNIT') && !this.differing.has(at);
  }
}

export const read: Reader = async ({ bytes, sample }, { encoding, language }) => {
  const known = new Map<string, Component>();
  const walk = (message: SdmxMessage): AsyncIterable<void> =>
    new XmlDocument().walk(declaredText(bytes, encoding), message, known.size + 1);
  const survey = new Survey();
  const message = new SdmxMessage(known, language ?? undefined, (scope) => survey.see(scope));
  for await (const _ of walk(message));
  const all = [...known.values()];
  const value =
    known.get('OBS_VALUE') ?? all.find(({ name, levels }) => /^value$/i.test(name) && levels.has('observation'));
  if (
    survey.observations === 0 &&
    (!message.isData || all.some(({ levels }) => levels.has('series') || levels.has('group')))
  ) {
    throw sourceError(
      'no_table',
      'This is no SDMX data message with observations. Check the address, and ask for detail=full.',
      {
        ...quoting(wordsOf(sample)),
        fixes: [{ when: 'To read its elements as records', setting: { expected_format: 'xml' } }],
      },
    );
  }
  const status = known.get('OBS_STATUS');
  const others = all.filter((one) => one !== value && one !== status);
  // Where series are not told apart by time, their observations have another dimension.
  const hasSeries =
    others.some(({ name, levels }) => PERIOD.test(name) && levels.has('observation')) &&
    others.some(({ levels }) => levels.has('series'));
  const dimensions = others.filter((one) => survey.isDimension(one, message.isGeneric, hasSeries));
  const facts = others.filter((one) => survey.isFact(one));
  const attributes = others.filter((one) => !dimensions.includes(one) && !facts.includes(one));
  const applyGroups = survey.groups.applier(all.filter((one) => one.isDimension || dimensions.includes(one)));

  async function* rows(): AsyncGenerator<string[][]> {
    const made: string[][] = [];
    const addRow = (scope: Scope): void => {
      if (scope.level !== 'observation') return;
      applyGroups(scope);
      const { values } = scope;
      const row = dimensions.map(({ at }) => values[at] ?? '');
      row.push(...figureOf(values[value?.at ?? -1]?.trim() ?? '', status && values[status.at]));
      for (const { at } of attributes) row.push(values[at] ?? '');
      made.push(row);
    };
    for await (const _ of walk(new SdmxMessage(known, language ?? undefined, addRow)))
      if (made.length > 0) yield made.splice(0);
  }

  const ofDataset: Facts = facts.map(({ name, at }) => [name, survey.dataset?.[at]]);
  const table = cubeTable(
    {
      dimensions,
      hasKey: true,
      value: { name: value?.name ?? 'OBS_VALUE', facts: [['Title', message.title], ...ofDataset] },
      flagFacts: [['Concept', 'OBS_STATUS']],
      attributes: attributes.map(({ name }) => name),
    },
    rows(),
  );
  return { table };
};
