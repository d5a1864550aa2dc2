export const between = (n: number, low: number, high: number) => Number.isInteger(n) && n >= low && n <= high;
export const sum = (xs: readonly number[]) => xs.reduce((a, b) => a + b, 0);
export const amounts = (xs: readonly number[]) => xs.length <= 1000 && xs.every((x) => between(x, 0, 1e9));
