// The elements that are open at one point of a page, and what selectors may ask of them. No tree is kept.
import type { Look } from './look.ts';

export type Attributes = Map<string, string>;

export interface Element {
  name: string;
  attributes: Attributes;
  parent: Element | undefined;
  depth: number;
  /** Only the last few siblings can be reached. */
  previous: Element | undefined;
  /** Its place among its siblings, and among those of its name, from 0. */
  index: number;
  indexOfType: number;
  lastChild: Element | undefined;
  childrenByName: Map<string, number> | undefined;
  look: Look;
  /** The address of the link that it is in. */
  link: string | undefined;
}

const REMEMBERED_SIBLINGS = 16;
const MAX_NAMES = 100;

export function rootElement(look: Look): Element {
  const place = { parent: undefined, depth: 0, previous: undefined, index: 0, indexOfType: 0 };
  return {
    name: '',
    attributes: new Map(),
    ...place,
    lastChild: undefined,
    childrenByName: undefined,
    look,
    link: undefined,
  };
}

/** The new element starts with its parent's look. */
export function addChild(parent: Element, name: string, attributes: Attributes): Element {
  const previous = parent.lastChild;
  const index = previous ? previous.index + 1 : 0;
  if (previous) forgetChildren(previous, index);
  const element: Element = {
    name,
    attributes,
    parent,
    depth: parent.depth + 1,
    previous,
    index,
    indexOfType: countOfType(parent, name),
    lastChild: undefined,
    childrenByName: undefined,
    look: parent.look,
    link: name === 'a' ? attributes.get('href')?.trim() : parent.link,
  };
  parent.lastChild = element;
  return element;
}

/** How many earlier children have this name. Most parents have children of one name, and need no map. */
function countOfType(parent: Element, name: string): number {
  const last = parent.lastChild;
  if (!last) return 0;
  if (last.name === name) return last.indexOfType + 1;
  const counts = (parent.childrenByName ??= new Map<string, number>());
  if (counts.size < MAX_NAMES) counts.set(last.name, last.indexOfType + 1);
  return counts.get(name) ?? 0;
}

function forgetChildren(closed: Element, siblings: number): void {
  closed.lastChild = undefined;
  if (siblings % REMEMBERED_SIBLINGS !== 0) return;
  let oldest = closed;
  for (let kept = 1; kept < REMEMBERED_SIBLINGS && oldest.previous; kept++) oldest = oldest.previous;
  oldest.previous = undefined;
}
