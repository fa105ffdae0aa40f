type Facts = Record<string, string>;

/** The metadata on which all of these columns agree, such as their unit. Nothing if there is none. */
export function sharedFacts([first = {}, ...others]: (Facts | undefined)[]): Facts | undefined {
  const shared = Object.entries(first).filter(([label, text]) => others.every((facts) => facts?.[label] === text));
  return shared.length > 0 ? Object.fromEntries(shared) : undefined;
}
