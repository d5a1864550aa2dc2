export function f(sizes: readonly number[], limit: number): number[][] {
  const chunks: number[][] = [];
  let current: number[] = [];
  for (let i = 0; i < sizes.length; i++) {
    if (sizes[i] > limit) return [];
    current.push(sizes[i]);
    if (current.reduce((sum, size) => sum + size, 0) >= limit) {
      chunks.push(current);
      current = [];
    }
  }
  return chunks;
}
