import { compile, type Options } from 'css-select';
import { isTraversal, parse, type Selector, SelectorType } from 'css-what';
import nthCheck from 'nth-check';
import { ifPossible } from '../../../if-possible.ts';
import type { Element } from './elements.ts';

export interface CompiledSelector {
  matches(this: void, element: Element): boolean;
  specificity: number;
  /** What the element itself must have: #id, .class, its name or [attribute. Empty if it needs none of them. */
  key: string;
}

type Adapter = NonNullable<Options<Element, Element>['adapter']>;

const adapter: Adapter = {
  isTag: (node): node is Element => node.name !== '',
  getAttributeValue: ({ attributes }, name) => attributes.get(name),
  hasAttrib: ({ attributes }, name) => attributes.has(name),
  getName: ({ name }) => name,
  getParent: ({ parent }) => parent ?? null,
  prevElementSibling: ({ previous }) => previous ?? null,
  getSiblings(element) {
    const siblings = [element];
    for (let other = element.previous; other; other = other.previous) siblings.unshift(other);
    return siblings;
  },
  getChildren: () => [],
  getText: () => '',
  removeSubsets: (nodes) => nodes,
};

/** These depend on what comes later in the page, which has not been read when an element opens. */
const LOOKS_AHEAD = /^(?:has|empty|parent|i?contains|only-.*|(?:nth-)?last-.*)$/;
const BY_PLACE = /^(?:first|nth)-(child|of-type)$/;
const NEVER = (): boolean => false;

/** The selectors of a rule, without those that are not valid or cannot be judged while the page streams by. */
export function compileSelectors(list: string): CompiledSelector[] {
  // A browser too passes over a selector that it does not understand.
  return (ifPossible(() => parse(list)) ?? []).flatMap(
    (tokens) =>
      ifPossible(() => {
        const facts = { specificity: specificityOf(tokens), key: keyOf(tokens) };
        const pseudos = { focus: NEVER, 'focus-within': NEVER, target: NEVER };
        return { ...facts, matches: compile([forStreaming(tokens, pseudos)], { adapter, pseudos }) };
      }) ?? [],
  );
}

/** css-select finds an element's place by counting its siblings. Ours know their place, so `pseudos` gains a test of it. */
function forStreaming(tokens: Selector[], pseudos: Record<string, (element: Element) => boolean>): Selector[] {
  return tokens.map((token) => {
    if (token.type !== SelectorType.Pseudo) return token;
    if (LOOKS_AHEAD.test(token.name)) throw new Error(`:${token.name} looks ahead`);
    if (Array.isArray(token.data)) return { ...token, data: token.data.map((inner) => forStreaming(inner, pseudos)) };
    const among = BY_PLACE.exec(token.name)?.[1];
    if (!among) return token;
    const isAt = nthCheck(token.data ?? '1');
    const name = `place-${Object.keys(pseudos).length}`;
    pseudos[name] = (element) => isAt(among === 'child' ? element.index : element.indexOfType);
    return { ...token, name, data: null };
  });
}

/** The parser marks #a and .a, unlike [id=a] and [class~=a], as following the page's quirks mode. */
const shorthandOf = (token: Selector): string | undefined =>
  token.type === SelectorType.Attribute && token.ignoreCase === 'quirks'
    ? (token.name === 'id' ? '#' : '.') + token.value
    : undefined;

function specificityOf(tokens: Selector[]): number {
  const weightOf = (token: Selector): number => {
    if (token.type === SelectorType.Tag) return 1;
    if (token.type === SelectorType.Attribute) return shorthandOf(token)?.startsWith('#') ? 1e6 : 1e3;
    if (token.type !== SelectorType.Pseudo || token.name === 'where') return 0;
    return Array.isArray(token.data) ? Math.max(...token.data.map(specificityOf)) : 1e3;
  };
  return tokens.reduce((sum, token) => sum + weightOf(token), 0);
}

function keyOf(tokens: Selector[]): string {
  const own = tokens.slice(tokens.findLastIndex(isTraversal) + 1);
  const tag = own.find((token) => token.type === SelectorType.Tag);
  const attribute = own.find((token) => token.type === SelectorType.Attribute);
  return own.map(shorthandOf).find(Boolean) ?? (tag?.name ?? (attribute ? `[${attribute.name}` : '')).toLowerCase();
}
