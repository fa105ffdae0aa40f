// The first pass over XML. It finds each path that the document has, and how often.
import { detached } from '../../../text.ts';
import { checkLimit } from '../../limits.ts';
import { brokenFile } from '../reader.ts';
import { localName, XmlDocument, type XmlVisitor } from './document.ts';

/** Namespaces and hints for a parser, which are no data. `m:` is OData's prefix. */
const MARKUP_ATTRIBUTE = /^(?:xmlns(?::|$)|xsi:|xml:(?:base|space)$|m:(?:type|null|etag)$)/;

/** `<field name="Year">` in a `<record>` is the column Year, as databases and the World Bank write it. */
const RECORD_OF_FIELDS = /^(?:row|record|item|entry|schemadata)$/i;
const NAMED_FIELD = /^(?:field|column|col|cell|attribute|property|simpledata)$/i;

const FIRST_LENGTH = 10_000;

/** All the elements, or all the attributes, that have one path. */
export class Path {
  readonly name: string;
  readonly children = new Map<string, Path>();
  /** Null for an attribute that is no data, such as xmlns. */
  readonly attributes = new Map<string, Path | null>();
  readonly hasNamedFields: boolean;
  count = 0;
  /** How many of the parent's elements contain this path at least once. */
  holders = 0;
  hasText = false;
  /** Some element has text between its children, as a title with a word in italics has. */
  isMixed = false;
  /** Some element comes before a sibling of another name. */
  isFollowed = false;
  /** The first text, unless it is long. */
  first: string | undefined;
  /** Where its text goes in a row, or -1. */
  column = -1;

  /** The parent's `count` when this path was last seen. */
  private seenIn = 0;

  constructor(
    readonly fullName: string,
    readonly parent?: Path,
    readonly isNamedField = false,
  ) {
    this.name = isNamedField ? fullName : localName(fullName);
    this.hasNamedFields = RECORD_OF_FIELDS.test(this.name);
  }

  get repeats(): boolean {
    return this.count > this.holders;
  }

  /** Whether it has a value of its own. An element that is always empty is still a column. */
  get isField(): boolean {
    return this.hasText || (this.children.size === 0 && this.ownAttributes.length === 0);
  }

  get ownAttributes(): Path[] {
    return [...this.attributes.values()].filter((path) => path !== null);
  }

  /** From the root down to this path. */
  get steps(): Path[] {
    return this.parent?.parent ? [...this.parent.steps, this] : [this];
  }

  toString(): string {
    return this.steps.map(({ name }) => name).join('/');
  }

  /** The name of the field that the current tag stands for, if it gives one. */
  fieldNameIn(xml: XmlDocument): string | undefined {
    return this.hasNamedFields && NAMED_FIELD.test(xml.name) ? xml.attribute('name') || undefined : undefined;
  }

  see(): void {
    const holder = this.parent?.count ?? 0;
    if (this.seenIn !== holder) this.holders++;
    this.seenIn = holder;
    this.count++;
  }

  seeText(text: string): void {
    this.hasText = true;
    if (this.first === undefined && text.length <= FIRST_LENGTH) this.first = detached(text);
  }

  /** This path and all the elements under it. */
  *all(): Iterable<Path> {
    yield this;
    for (const child of this.children.values()) yield* child.all();
  }
}

export interface Outline {
  /** Its one child is the root element. */
  document: Path;
  root: Path;
  /** A feed's link to its next page. */
  next: string | undefined;
}

class Outliner implements XmlVisitor {
  readonly document = new Path('');
  next: string | undefined;
  private path = this.document;
  private paths = 0;
  /** The element that closed last, unless another has opened since. */
  private sibling: Path | undefined;

  constructor() {
    this.document.see();
  }

  open(xml: XmlDocument): void {
    const { path: parent, sibling } = this;
    if (xml.hasText()) parent.isMixed = parent.hasText = true;
    const field = parent.fieldNameIn(xml);
    const name = field ?? xml.fullName;
    const path = parent.children.get(name) ?? this.added(parent.children, name, parent, field !== undefined);
    path.see();
    if (sibling && sibling !== path) sibling.isFollowed = true;
    while (xml.nextAttribute()) this.seeAttribute(path, xml);
    if (parent.parent === this.document && xml.name === 'link' && xml.attribute('rel') === 'next')
      this.next = xml.attribute('href');
    this.path = path;
    this.sibling = undefined;
  }

  close(xml: XmlDocument, isEmpty: boolean): void {
    const { path } = this;
    if (!isEmpty && xml.hasText()) {
      if (this.sibling) path.isMixed = true;
      if (!path.hasText) path.seeText(xml.text().trim());
    }
    this.sibling = path;
    this.path = path.parent ?? path;
  }

  private seeAttribute(element: Path, { attributeName: name, attributeValue, fullName }: XmlDocument): void {
    const { attributes } = element;
    let path = attributes.get(name);
    if (path === undefined) {
      path = this.added(attributes, name, element);
      path.seeText(attributeValue);
      if (MARKUP_ATTRIBUTE.test(name) || (element.isNamedField && name === 'name'))
        attributes.set(path.fullName, (path = null));
    }
    path?.see();
    if (path?.repeats) throw brokenFile('XML', `<${fullName}> has an attribute twice`);
  }

  private added(among: Map<string, Path | null>, name: string, parent: Path, isNamedField = false): Path {
    // A long name counts as several, so that the names alone cannot fill the memory.
    checkLimit('xmlNames', (this.paths += 1 + Math.floor(name.length / 100)), 'The file');
    const path = new Path(detached(name), parent, isNamedField);
    among.set(path.fullName, path);
    return path;
  }
}

export async function outlineOf(text: AsyncIterable<string>): Promise<Outline> {
  const outliner = new Outliner();
  for await (const _ of new XmlDocument().walk(text, outliner));
  const { document, next } = outliner;
  const [root = document] = document.children.values();
  return { document, root, next };
}
