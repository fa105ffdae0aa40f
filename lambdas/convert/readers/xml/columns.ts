// The columns of a table of XML records, and the fields that stand around those records.
import { repeatedIn } from '../../../table/pairing.ts';
import type { JsonObject } from '../json/types.ts';
import { isOData } from './find-records.ts';
import type { Outline, Path } from './outline.ts';

export interface XmlColumn {
  name: string;
  path: Path;
  /** The record, or the ancestor that the column comes from. */
  owner: Path;
}

/** An element's attributes and children, each under a name that the others lack. */
export function membersOf(element: Path): [name: string, member: Path][] {
  const [attributes, children] = [element.ownAttributes, [...element.children.values()]];
  const named = (paths: Path[]): [string, Path][] => {
    const repeated = repeatedIn(paths.map(({ name }) => name));
    return paths.map((path) => [repeated.has(path.name) ? path.fullName : path.name, path]);
  };
  const ofChildren = named(children);
  const taken = new Set(ofChildren.map(([name]) => name));
  return [
    ...named(attributes).map(([name, path]): [string, Path] => [taken.has(name) ? `@${name}` : name, path]),
    ...ofChildren,
  ];
}

const isAttribute = (path: Path): boolean => path.parent?.attributes.get(path.fullName) === path;

type Field = Omit<XmlColumn, 'owner'>;

/** A list is one cell of JSON. Its name differs, so that a column never turns from texts to lists unnoticed. */
function fieldsIn(element: Path, prefix: string, isWanted: (member: Path) => boolean): Field[] {
  return membersOf(element).flatMap(([own, path]): Field[] => {
    const name = prefix + own;
    if (!isWanted(path)) return [];
    if (path.repeats) return [{ name: `${name}[]`, path }];
    const inner = fieldsIn(path, `${name}.`, (member) => isWanted(member) && (!path.isMixed || isAttribute(member)));
    return path.isField ? [{ name, path }, ...inner] : inner;
  });
}

/**
 * The record's fields, after those of its ancestors. What stands directly under the root or an RSS channel is about the
 * document. So are the root's attributes on a page, where they count the pages.
 */
export function columnsOf(record: Path, isPage: boolean): XmlColumn[] {
  const { steps } = record;
  const own = [...(record.isField ? [{ name: record.name, path: record }] : []), ...fieldsIn(record, '', () => true)];
  const taken = new Set(own.map(({ name }) => name));
  const columns = own.map((field) => ({ ...field, owner: record }));
  for (const owner of isOData(record) ? [] : steps.slice(isPage ? 1 : 0, -1).toReversed()) {
    const isDocument = owner === steps[0] || String(owner) === 'rss/channel';
    const isWanted = (path: Path): boolean => (isDocument ? isAttribute(path) : !path.repeats && !steps.includes(path));
    const fields = fieldsIn(owner, '', isWanted).map(({ name, path }) => ({
      name: taken.has(name) ? `${owner.name}.${name}` : name,
      path,
      owner,
    }));
    for (const { name } of fields) taken.add(name);
    columns.unshift(...fields);
  }
  return columns;
}

/** What the root holds besides the records, as JSON would have it. It may count the records, or lead to a next page. */
export function envelopeOf({ root, next }: Outline, record: Path | undefined): JsonObject {
  const steps = record?.steps ?? [];
  const objectOf = (element: Path): JsonObject =>
    Object.fromEntries(
      membersOf(element).flatMap(([name, path]): [string, JsonObject[string]][] => {
        if (path === record || (path.repeats && steps.includes(path))) return [];
        const inner = objectOf(path);
        if (!path.isField) return [[name, inner]];
        return [
          [name, path.first ?? ''],
          ...Object.entries(inner).map(([key, value]): [string, JsonObject[string]] => [`${name}.${key}`, value]),
        ];
      }),
    );
  return { ...(root !== record && objectOf(root)), ...(next && { next }) };
}
