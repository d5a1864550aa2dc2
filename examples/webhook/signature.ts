const encoder = new TextEncoder();

/** Whether `signature`, in base64, is the HMAC-SHA-256 of `body`. */
export async function isSigned(body: string, signature: string | null, secret: string): Promise<boolean> {
  const algorithm = { name: "HMAC", hash: "SHA-256" };
  const key = await crypto.subtle.importKey("raw", encoder.encode(secret), algorithm, false, ["verify"]);
  const bytes = Uint8Array.from(atob(signature ?? ""), (character) => character.charCodeAt(0));
  return crypto.subtle.verify("HMAC", key, bytes, encoder.encode(body));
}
