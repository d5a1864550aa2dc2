export type ByteRange = { offset: number; length?: number } | { suffix: number };

export function resolveRange(range: ByteRange, size: number): [start: number, end: number] | undefined {
  if ("suffix" in range) return range.suffix === 0 ? undefined : [Math.max(0, size - range.suffix), size];
  if (range.offset >= size) return undefined;
  return [range.offset, Math.min(size, range.offset + (range.length ?? size))];
}

export function partSizes(size: number, partSize: number): number[] {
  const parts: number[] = [];
  let left = size;
  while (left > 0) {
    const part = Math.min(left, partSize);
    parts.push(part);
    left -= part;
  }
  return parts;
}

export const alignUp = (size: number, block: 512 | 4096): number => (size + block - 1) & ~(block - 1);
