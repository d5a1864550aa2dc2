import { forall } from "eutaxy/spec";
import { extensionOf, isLocalRedirect, masked, mount, withoutTrailingSlash } from "./routes";

export const aMountedPathStaysUnderItsPrefix = forall(mount, {
  ensures: (prefix, path) => mount(prefix, path).startsWith(`${prefix}/`),
});

export const normalisingTwiceChangesNothingMore = forall(withoutTrailingSlash, {
  when: (path) => /^\/[a-z/]{6,40}$/.test(path),
  ensures: (path) => withoutTrailingSlash(withoutTrailingSlash(path)) === withoutTrailingSlash(path),
});

export const aLocalRedirectNamesNoHost = forall(isLocalRedirect, {
  when: (target) => target.length >= 12,
  ensures: (target) => !isLocalRedirect(target) || !target.startsWith("//"),
});

export const anExtensionEndsTheName = forall(extensionOf, {
  ensures: (name) => {
    const extension = extensionOf(name);
    return extension === null || name.endsWith(`.${extension}`);
  },
});

export const aMaskedCardIsEightCharacters = forall(masked, {
  when: (card) => /^\d{13,19}$/.test(card),
  ensures: (card) => masked(card).length === 8,
});
