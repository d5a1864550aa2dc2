// R2's errors, in its own words.

const FAILURES = {
  internal: [10001, "We encountered an internal error. Please try again."],
  partTooSmall: [10011, "Your proposed upload is smaller than the minimum allowed object size."],
  metadataTooLarge: [10012, "Your metadata headers exceed the maximum allowed metadata size."],
  badKey: [10020, "The specified object name is not valid."],
  badLimit: [10022, "MaxKeys params must be positive integer <= 1000."],
  noSuchUpload: [10024, "The specified multipart upload does not exist."],
  noSuchPart: [10025, "One or more of the specified parts could not be found."],
  badDigest: [10037, ""],
  badRange: [10039, "The requested range is not satisfiable"],
  unevenParts: [10048, "There was a problem with the multipart upload."],
} as const;

/** Why the bucket refuses an operation. It becomes an error that starts with the operation's name. */
export class Refusal {
  readonly #text: string;

  constructor(kind: keyof typeof FAILURES, message: string = FAILURES[kind][1]) {
    this.#text = `${message} (${FAILURES[kind][0]})`;
  }

  errorFor(action: string): Error {
    return new Error(`${action}: ${this.#text}`);
  }
}
