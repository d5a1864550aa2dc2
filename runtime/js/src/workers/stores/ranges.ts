// The HTTP `Range` header.

export interface Span {
  readonly offset: number;
  readonly length: number;
}

/** The spans that a header asks for, or `undefined` if it is malformed or cannot be met. */
export function spansOf(header: string, size: number): Span[] | undefined {
  const list = /^ *bytes *=(.*)$/i.exec(header)?.[1];
  if (list === undefined) return undefined;
  const spans: Span[] = [];
  for (const part of list.trim() === "" ? [] : list.split(",")) {
    const [, from, to] = /^ *(\d*) *- *(\d*) *$/.exec(part) ?? [];
    if (!from && !to) return undefined;
    if (!from && Number(to) >= size) return [];
    const offset = from ? Number(from) : size - Number(to);
    const end = from && to ? Math.min(Number(to) + 1, size) : size;
    if (end > offset) spans.push({ offset, length: end - offset });
    else if (from) return undefined;
  }
  return spans;
}
