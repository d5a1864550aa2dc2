import { forall } from "eutaxy/spec";
import { between } from "./common";

const key = (tenant: string, id: number) => `${tenant}:${id}`;
const slug = (text: string) => /^[a-z0-9-]{1,20}$/.test(text);

export const keyStartsWithItsTenant = forall(key, {
  when: (tenant, id) => slug(tenant) && between(id, 0, 1e9),
  ensures: (tenant, id) => key(tenant, id).slice(0, key(tenant, id).indexOf(":")) === tenant,
});
export const keyIsShort = forall(key, {
  when: (tenant, id) => slug(tenant) && between(id, 0, 999_999),
  ensures: (tenant, id) => key(tenant, id).length <= 27,
});
export const idsHaveTheirOwnKeys = forall((tenant: string, a: number, b: number) => key(tenant, a + b), {
  when: (_tenant, a, b) => between(a, 0, 1e12) && between(b, 0, 1e12) && a !== b,
  ensures: (tenant, a, b) => key(tenant, a) !== key(tenant, b),
});
export const wrongTextOrderIsNumberOrder = forall((a: number, b: number) => a + b, {
  when: (a, b) => between(a, 0, 1e6) && between(b, 0, 1e6) && a < b,
  ensures: (a, b) => `${a}` < `${b}`,
});
export const orderIsTransitive = forall((a: string, b: string, c: string) => a + b + c, {
  when: (a, b, c) => a < b && b < c,
  ensures: (a, _b, c) => a < c,
});

const shorten = (text: string, limit: number) => (text.length <= limit ? text : `${text.slice(0, limit - 1)}…`);
export const shortenedFits = forall(shorten, {
  when: (_text, limit) => between(limit, 1, 500),
  ensures: (text, limit) => shorten(text, limit).length <= limit,
});
export const wrongOneUnitEach = forall((text: string) => text, { ensures: (text) => [...text].length === text.length });
export const wrongQuotesAreText = forall((text: string) => text, {
  ensures: (text) => !text.endsWith('") (assert false) \\u{41} |\ud800'),
});
