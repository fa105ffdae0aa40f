// The head of a PC-Axis file: statements such as VALUES[en]("Region")="North","South"; up to DATA=.
import { checkLimit } from '../../limits.ts';
import { brokenFile } from '../reader.ts';
import { addTo } from '../../lists.ts';

export interface Statement {
  keyword: string;
  language: string | undefined;
  /** The texts in brackets, such as a variable and one of its values. */
  about: string[];
  values: string[];
}

export const brokenPx = (cause: string): Error => brokenFile('PC-Axis', cause);

const START = /^\s*([A-Za-z][\w-]*)\s*(?:\[\s*"?([\w-]*)"?\s*\])?\s*(?=[(=])/;
/** What a statement takes in memory beside its text, in characters. */
const STATEMENT_COST = 50;
const DATA = /\s*DATA\s*=/iy;

/** The first of these characters that is outside quotes, or -1. */
function unquotedIndex(text: string, character: string, from: number): number {
  for (let at = from; at < text.length; at++) {
    if (text[at] === character) return at;
    if (text[at] === '"' && (at = text.indexOf('"', at + 1)) === -1) break;
  }
  return -1;
}

/** Commas divide a list. Quoted texts without one between them are one text, continued on the next line. */
function listIn(text: string): string[] {
  const items = [''];
  for (const [at, piece] of text.split('"').entries()) {
    const isQuoted = at % 2 === 1;
    const [first = '', ...others] = isQuoted
      ? [piece.replace(/\r?\n/g, ' ')]
      : piece.split(',').map((bare) => bare.trim());
    items[items.length - 1] += first;
    for (const other of others) items.push(other);
  }
  // Some writers end a list with a comma.
  return text.trimEnd().endsWith(',') ? items.slice(0, -1) : items;
}

function statementOf(text: string, number: number): Statement {
  const [start, keyword, language] = START.exec(text) ?? [];
  const equals = unquotedIndex(text, '=', 0);
  if (!start || !keyword || equals === -1) throw brokenPx(`statement ${number} is not KEYWORD=VALUE`);
  const about = text.slice(start.length, equals).trim().slice(1, -1);
  return {
    keyword: keyword.toUpperCase(),
    language: language?.toLowerCase(),
    about: about ? listIn(about) : [],
    values: listIn(text.slice(equals + 1)),
  };
}

/** Some writers end each paragraph of a note with a semicolon: NOTE="One";"Two"; */
function addStatement(statements: Statement[], text: string): void {
  const last = statements.at(-1);
  if (last?.keyword.includes('NOTE') && /^\s*"/.test(text)) last.values = [[...last.values, ...listIn(text)].join('#')];
  else statements.push(statementOf(text, statements.length + 1));
}

/** Reads up to DATA=. `dataAt` is how many characters of the text come before the figures. */
export async function readKeywords(text: AsyncIterable<string>): Promise<{ statements: Statement[]; dataAt: number }> {
  const statements: Statement[] = [];
  let [rest, passed] = ['', 0];
  for await (const chunk of text) {
    rest += chunk;
    for (let at = 0, end = 0; end !== -1; at = end + 1) {
      DATA.lastIndex = at;
      if (DATA.test(rest)) return { statements, dataAt: passed + DATA.lastIndex };
      end = unquotedIndex(rest, ';', at);
      if (end === -1) [rest, passed] = [rest.slice(at), passed + at];
      else if (rest.slice(at, end).trim()) addStatement(statements, rest.slice(at, end));
    }
    checkLimit('cubeMetadata', passed + rest.length + STATEMENT_COST * statements.length, 'The file');
  }
  throw brokenPx('it has no DATA, or a quote is never closed');
}

/** A file's statements in one language. */
export class Keywords {
  private readonly byKeyword = new Map<string, Statement[]>();
  private readonly bySubject = new Map<string, string[]>();

  constructor(statements: Statement[]) {
    for (const statement of statements) {
      const { keyword, about, values } = statement;
      addTo(this.byKeyword, keyword, statement);
      if (about.length <= 1) this.bySubject.set([keyword, ...about].join(' '), values);
    }
  }

  list(keyword: string, ...about: [] | [subject: string]): string[] | undefined {
    return this.bySubject.get([keyword, ...about].join(' '));
  }

  text(keyword: string, ...about: [] | [subject: string]): string | undefined {
    return this.list(keyword, ...about)?.join(', ');
  }

  all(...keywords: string[]): Statement[] {
    return keywords.flatMap((keyword) => this.byKeyword.get(keyword) ?? []);
  }

  /** The stub's variables, then the heading's. */
  get variables(): string[] {
    return [...(this.list('STUB') ?? []), ...(this.list('HEADING') ?? [])].filter(Boolean);
  }

  /** A variable's VALUES, for which its TIMEVAL may stand. */
  valuesOf(variable: string): string[] | undefined {
    const periods = this.list('TIMEVAL', variable);
    return this.list('VALUES', variable) ?? (periods && periodsIn(periods));
  }
}

const PER_YEAR: Record<string, number> = { A: 1, H: 2, T: 3, Q: 4, M: 12 };

/** TLIST(Q1),"20231","20232" lists its periods, and TLIST(Q1,"20231"-"20244") gives the first and the last. */
function periodsIn([scale = '', ...periods]: string[]): string[] | undefined {
  if (scale.endsWith(')')) return periods;
  const perYear = PER_YEAR[/^TLIST\s*\(\s*(\w)/i.exec(scale)?.[1]?.toUpperCase() ?? ''];
  const range = /^(\d{4})(\d{0,2})\s*-\s*(\d{4})(\d{0,2})\s*\)$/.exec(periods.join());
  if (!perYear || !range) return undefined;
  const [first = 0, last = 0] = [1, 3].map((at) => Number(range[at]) * perYear + Number(range[at + 1] || 1) - 1);
  return Array.from({ length: last - first + 1 }, (_, at) => {
    const [year, period] = [Math.floor((first + at) / perYear), ((first + at) % perYear) + 1];
    return perYear === 1 ? `${year}` : `${year}${String(period).padStart(String(perYear).length, '0')}`;
  });
}
