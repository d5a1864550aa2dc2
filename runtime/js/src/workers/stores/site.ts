// For an operation that has to read a body before it can start.

import { current } from "../../kernel/context.ts";
import { captureSite } from "../../kernel/errors.ts";

/** The Worker's line, which will have left the stack by then. */
export const siteIfLogged = (): string | undefined => (current().run.settings.log ? captureSite() : undefined);
