export enum Zone {
  Domestic = "domestic",
  Europe = "europe",
  World = "world",
}

export interface Parcel {
  grams: number;
  zone: Zone;
  insuredCents?: number;
}

const BASE_CENTS: Record<Zone, number> = { [Zone.Domestic]: 450, [Zone.Europe]: 1_150, [Zone.World]: 2_400 };
const BANDS = [
  { upToGrams: 500, extraCents: 0 },
  { upToGrams: 2_000, extraCents: 300 },
  { upToGrams: 10_000, extraCents: 1_100 },
] as const;

export class TooHeavy extends Error {}

export function postage({ grams, zone, insuredCents = 0 }: Parcel): number {
  const band = BANDS.find(({ upToGrams }) => grams <= upToGrams);
  if (!band) throw new TooHeavy(`${grams} g is over the limit`);
  return BASE_CENTS[zone] + band.extraCents + Math.ceil(insuredCents / 200);
}

export function quote(parcel: Parcel): number | null {
  try {
    return postage(parcel);
  } catch (error) {
    if (error instanceof TooHeavy) return null;
    throw error;
  }
}

/** Bulky parcels are charged by volume: 6,000 cubic centimetres count as a kilogram. */
export const chargeableGrams = (grams: number, sides: readonly [number, number, number]): number =>
  Math.max(grams, Math.ceil((sides[0] * sides[1] * sides[2]) / 6));
