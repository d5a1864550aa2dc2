// Every way to read the time gives the run's.

import { EPOCH_MS } from "../api/epoch.ts";
import { nowMs } from "../kernel/context.ts";
import { replace } from "./replace.ts";

export function installClock(): void {
  const RealDate = Date;
  function VirtualDate(...args: unknown[]): unknown {
    if (!new.target) return new RealDate(nowMs()).toString();
    const given = args.length === 0 ? [nowMs()] : args;
    return Reflect.construct(RealDate, given, (new.target as unknown) === VirtualDate ? RealDate : new.target);
  }
  VirtualDate.prototype = RealDate.prototype;
  for (const [name, value] of Object.entries({ name: "Date", now: nowMs, parse: RealDate.parse, UTC: RealDate.UTC }))
    replace(VirtualDate, name, value);
  replace(RealDate.prototype, "constructor", VirtualDate);
  replace(globalThis, "Date", VirtualDate);

  const sinceStartMs = (): number => nowMs() - EPOCH_MS;
  replace(performance, "now", sinceStartMs);
  replace(performance, "timeOrigin", EPOCH_MS);
  installIntl();
  if (globalThis.process) installProcessClock(sinceStartMs);
}

/** A formatter that is given no date formats the present. */
function installIntl(): void {
  const { prototype } = Intl.DateTimeFormat;
  const boundFormat = Object.getOwnPropertyDescriptor(prototype, "format")!.get!;
  const { formatToParts } = prototype;
  Object.defineProperty(prototype, "format", {
    get(this: Intl.DateTimeFormat) {
      const format = boundFormat.call(this);
      return (date: unknown = nowMs()) => format(date);
    },
  });
  replace(prototype, "formatToParts", function (this: Intl.DateTimeFormat, date: Date | number = nowMs()) {
    return formatToParts.call(this, date);
  });
}

function installProcessClock(sinceStartMs: () => number): void {
  const hrtime = ([seconds, nanoseconds]: readonly [number, number] = [0, 0]): [number, number] => {
    const elapsedMs = sinceStartMs() - seconds * 1000 - nanoseconds / 1e6;
    return [Math.floor(elapsedMs / 1000), Math.round((elapsedMs % 1000) * 1e6)];
  };
  replace(process, "hrtime", Object.assign(hrtime, { bigint: () => BigInt(Math.round(sinceStartMs() * 1e6)) }));
  replace(process, "uptime", () => sinceStartMs() / 1000);
}
