export const withoutTrailingSlash = (path: string): string => (path.length > 1 && path.endsWith("/") ? path.slice(0, -1) : path);

export function mount(prefix: string, path: string): string {
  return path.startsWith("/") ? prefix + path : `${prefix}/${path}`;
}

export function isLocalRedirect(target: string): boolean {
  return target.startsWith("/") && !target.includes("://");
}

export function extensionOf(name: string): string | null {
  const dot = name.indexOf(".");
  return dot === -1 ? null : name.slice(dot + 1);
}

export const masked = (card: string): string => `****${card.slice(-4)}`;
