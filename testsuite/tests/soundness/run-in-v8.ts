// Reads `[function, arguments]` pairs, and writes what each call of the module under test came to.
import { readFileSync } from "node:fs";
import * as functions from "module-under-test";
import { decode, encode } from "../../../runtime/js/src/wire.ts";

const outcomes = JSON.parse(readFileSync(0, "utf8")).map(([name, args]) => {
  try {
    return { Ok: encode(Reflect.get(functions, name)(...decode(args))) };
  } catch (error) {
    return { Err: error.constructor.name };
  }
});
process.stdout.write(JSON.stringify(outcomes));
