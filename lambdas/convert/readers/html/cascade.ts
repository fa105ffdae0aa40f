// Applies a page's own style sheets as a desktop browser would. cssomnom parses them, and css-select matches them.
import {
  type CSSGroupingRule,
  CSSLayerBlockRule,
  CSSSupportsRule,
  CSSMediaRule,
  type CSSRule,
  type CSSStyleDeclaration,
  CSSStyleRule,
  parse,
} from 'cssomnom/parse';
import { checkLimit } from '../../limits.ts';
import { indentOf } from '../cell.ts';
import { brokenFile } from '../reader.ts';
import type { Attributes, Element } from './elements.ts';
import { type Look, lookOf, type Properties, READ_PROPERTY, type Role } from './look.ts';
import { type CompiledSelector, compileSelectors } from './selectors.ts';
import { addTo } from '../../lists.ts';

/** A browser's defaults. The last three rules stand in for linked style sheets, which are not fetched. */
const DEFAULTS = `
  b, strong, th { font-weight: bold }
  s, del, strike { text-decoration: line-through }
  sup { font-variant-position: super }
  sub { font-variant-position: sub }
  script, style, rp, datalist, desc, dialog:not([open]), [hidden]:not([hidden=until-found i]) { display: none }
  span.sup, span.superscript { font-variant-position: super }
  .sortkey { display: none }
  title, .sr-only, .visually-hidden { position: absolute; clip: rect(0, 0, 0, 0) }`;

const SCREEN_WIDTH = indentOf('1280px');
const MAX_REMEMBERED = 2000;

interface Declarations {
  normal: Properties;
  important: Properties;
}

interface Rule extends CompiledSelector, Declarations {
  /** Its place in the page. Of two that are equally specific, the later one wins. */
  order: number;
}

export class Cascade {
  private readonly rules = new Map<string, Rule[]>();
  private readonly byKeys = new Map<string, Rule[]>();
  private count = 0;
  private length = 0;
  /** By the parent's look, and then by what the element adds to it. A table has few looks, however many cells it has. */
  private readonly looks = new Map<Look, Map<string, Look>>();
  private remembered = 0;

  constructor() {
    // Any rule of the page beats a default.
    this.addRules(parse(DEFAULTS).cssRules, -1e9);
  }

  /** Returns whether the sheet has any rule that matters to a table. */
  add(sheet: string): boolean {
    const { count } = this;
    // Embedded fonts and pictures are most of a large style sheet.
    const text = sheet.replace(/;base64,[\w+/=]+/g, '');
    checkLimit('styleSheetLength', (this.length += text.length), 'The page');
    this.addRules(rulesIn(text), 0);
    this.byKeys.clear();
    return this.count > count;
  }

  private addRules(rules: Iterable<CSSRule>, rank: number): void {
    for (const rule of rules) {
      if (rule instanceof CSSStyleRule) this.addRule(rule, rank);
      else if (applies(rule)) this.addRules(rule.cssRules, rank);
    }
  }

  private addRule({ selectorText, style }: CSSStyleRule, rank: number): void {
    const declarations = declarationsOf(style);
    if (declarations.normal.size + declarations.important.size === 0) return;
    for (const selector of compileSelectors(selectorText)) {
      const rule = { ...selector, ...declarations, specificity: rank + selector.specificity, order: this.count++ };
      addTo(this.rules, rule.key, rule);
    }
  }

  /** The look of an element that still has its parent's. */
  lookOf(element: Element, role: Role): Look {
    const matched = this.matching(element);
    const style = element.attributes.get('style') ?? '';
    if (matched.length === 0 && style === '' && role !== 'table' && element.look.indent === 0) return element.look;
    const inline = READ_PROPERTY.test(style) ? style : '';
    const key = `${role} ${matched.map(({ order }) => order).join()} ${inline}`;
    const known = this.looks.get(element.look)?.get(key);
    if (known) return known;

    const layers: Declarations[] = matched.sort((a, b) => a.specificity - b.specificity || a.order - b.order);
    const [own] = inline ? rulesIn(`a{${inline}}`) : [];
    if (own instanceof CSSStyleRule) layers.push(declarationsOf(own.style));
    const properties = [...layers.map(({ normal }) => normal), ...layers.map(({ important }) => important)];
    const look = lookOf(element.look, new Map(properties.flatMap((layer) => [...layer])), role);
    if (++this.remembered % MAX_REMEMBERED === 0) this.looks.clear();
    this.looks.set(element.look, (this.looks.get(element.look) ?? new Map<string, Look>()).set(key, look));
    return look;
  }

  private matching(element: Element): Rule[] {
    const { name, attributes } = element;
    const matched: Rule[] = [];
    for (const rule of this.candidates(name, attributes)) if (rule.matches(element)) matched.push(rule);
    return matched;
  }

  /** The rules that an element of this name and these attributes could match. Cells repeat their classes. */
  private candidates(name: string, attributes: Attributes): Rule[] {
    let keys = name;
    if (attributes.size > 0) {
      for (const [attribute, value] of attributes)
        keys += attribute === 'class' || attribute === 'id' ? `\0${attribute}\0${value}` : `\0${attribute}`;
    }
    const known = this.byKeys.get(keys);
    if (known) return known;
    const classes = attributes.get('class')?.split(/\s+/) ?? [];
    const all = [
      '',
      name,
      `#${attributes.get('id') ?? ''}`,
      ...classes.map((each) => `.${each}`),
      ...Array.from(attributes.keys(), (each) => `[${each}`),
    ];
    const found = all.flatMap((key) => this.rules.get(key) ?? []);
    if (this.byKeys.size === MAX_REMEMBERED) this.byKeys.clear();
    this.byKeys.set(keys, found);
    return found;
  }
}

function rulesIn(sheet: string): Iterable<CSSRule> {
  // The parser prints a line for each fault that it recovers from. Nothing else runs until it returns.
  const { warn } = console;
  console.warn = () => {};
  try {
    return parse(sheet).cssRules;
  } catch (error) {
    // Any text is CSS to the parser, but brackets can be nested more deeply than its stack reaches.
    throw error instanceof RangeError ? brokenFile('HTML', 'its styles are nested too deeply') : error;
  } finally {
    console.warn = warn;
  }
}

/** Whether this is a group of rules whose condition holds. A browser is taken to support whatever is asked of it. */
function applies(rule: CSSRule): rule is CSSGroupingRule {
  if (rule instanceof CSSMediaRule) return isForDesktop(rule.media.mediaText);
  return rule instanceof CSSLayerBlockRule || (rule instanceof CSSSupportsRule && !/^not\b/i.test(rule.conditionText));
}

function declarationsOf(style: CSSStyleDeclaration): Declarations {
  const found: Declarations = { normal: new Map(), important: new Map() };
  for (const name of style) {
    if (!READ_PROPERTY.test(name)) continue;
    found[style.getPropertyPriority(name) ? 'important' : 'normal'].set(
      name,
      style.getPropertyValue(name).toLowerCase(),
    );
  }
  return found;
}

/** Whether a media query holds on a screen 1,280 pixels wide. A test of anything but its width does not. */
export function isForDesktop(queries: string): boolean {
  return queries
    .toLowerCase()
    .split(',')
    .some((query) => {
      const [, negation, rest = ''] = /^\s*(?:only\s|(not\s))?([^]*)/.exec(query) ?? [];
      return rest.split(/\band\b/).every((test) => holds(test.replace(/[\s()]/g, ''))) !== Boolean(negation);
    });
}

function holds(test: string): boolean {
  const [, relation, amount, unit] = /^(min-width:|max-width:|width[<>]=?)([\d.]+)([a-z]*)$/.exec(test) ?? [];
  if (!relation) return ['', 'all', 'screen', 'orientation:landscape'].includes(test);
  // In a media query, an em is always 16 pixels.
  const width = indentOf(unit?.endsWith('em') ? `${16 * Number(amount)}px` : `${amount}${unit}`);
  return /min|>/.test(relation) ? SCREEN_WIDTH >= width : SCREEN_WIDTH <= width;
}
