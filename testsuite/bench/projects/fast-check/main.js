// The corpus's true properties under fast-check, with the arbitraries that its user would write to meet each `when`.
// The benchmark copies this beside the corpus and bundles it beforehand. It prints the properties that it ran.

import fc from "fast-check";

import * as fees from "./core/fees.props.ts";
import * as idempotency from "./core/idempotency.props.ts";
import * as money from "./core/money.props.ts";
import * as pagination from "./core/pagination.props.ts";
import * as permissions from "./core/permissions.props.ts";
import * as refunds from "./core/refunds.props.ts";
import * as subscription from "./core/subscription.props.ts";
import * as bucket from "./core/token-bucket.props.ts";
import * as bookings from "./wide/bookings.props.ts";
import * as cart from "./wide/cart.props.ts";
import * as inventory from "./wide/inventory.props.ts";
import * as ledger from "./wide/ledger.props.ts";
import * as keys from "./wide/object-keys.props.ts";
import * as plans from "./wide/plans.props.ts";
import * as scopes from "./wide/scopes.props.ts";
import * as split from "./wide/split.props.ts";
import * as versions from "./wide/versions.props.ts";

const { array, boolean, constant, constantFrom, oneof, record, string, tuple } = fc;
const int = (min, max) => fc.integer({ min, max });
const real = (min, max) => fc.double({ min, max, noNaN: true });
const optional = (value) => fc.option(value, { nil: undefined });
const number = oneof(fc.double(), fc.maxSafeInteger());
const cents = fc.maxSafeNat();
const ascending = (value) => tuple(value, value).map(([a, b]) => (a <= b ? [a, b] : [b, a]));

const charge = (disputed) =>
  tuple(ascending(cents), disputed).map(([[refunded, captured], disputed]) => ({ captured, refunded, disputed }));
const healthyBucket = tuple(real(1, 1e6), real(0, 1), real(0.001, 1e6), int(0, 4e12)).map(
  ([capacity, share, perSecond, updatedAt]) => [
    { tokens: capacity * share, updatedAt },
    { capacity, perSecond },
  ],
);
const pastDue = record({ status: constant("past_due"), since: number, failures: int(1, 3) });
const cancelled = record({ status: constant("cancelled"), reason: constantFrom("requested", "unpaid") });
const trialing = record({ status: constant("trialing"), endsAt: number });
const anySubscription = oneof(pastDue, cancelled, trialing, record({ status: constantFrom("active", "paused") }));
const eventOf = (...types) =>
  oneof(record({ type: constantFrom(...types) }), record({ type: constant("payment_failed"), at: number }));
const billingEvent = eventOf("payment_succeeded", "pause", "resume", "cancel");
const member = record({
  id: string(),
  orgId: string(),
  role: constantFrom("viewer", "editor", "admin"),
  suspended: optional(boolean()),
});
const action = constantFrom("read", "edit", "delete");
const doc = record({
  orgId: string(),
  authorId: optional(string()),
  visibility: constantFrom("private", "org", "public"),
  locked: boolean(),
});
const tenant = string({ minLength: 3, maxLength: 40 });
const clientKey = string({ minLength: 8, maxLength: 200 });
const slot = record({ start: number, end: number });
const properSlot = ascending(real(-1e9, 1e9)).map(([start, end]) => ({ start, end }));
const line = record({ sku: string(), unitPrice: int(50, 1e6), quantity: int(1, 99) });
const demand = record({ sku: string(), units: int(1, 1e6) });
const postings = array(record({ account: string(), amount: fc.bigInt() }));
const scope = constantFrom(1, 2, 4, 8, 1 << 16, 0x80000000);
const version = record({
  major: cents,
  minor: cents,
  patch: cents,
  channel: optional(constantFrom("alpha", "beta", "rc")),
});

const ARGUMENTS = {
  additionIsExactOrRefused: tuple(number, number),
  fallbackKeepsWholeCents: tuple(number, number),
  roundingMovesByHalfACentAtMost: tuple(real(0, 1e9)),
  neverRefundsMoreThanCaptured: tuple(charge(boolean()), optional(number)),
  noAmountMeansTheRest: tuple(charge(constant(false)), constant(undefined)),
  returnedFeeIsAtMostTheFee: tuple(int(1, 1e7), cents, cents).map(([captured, a, b]) => [
    a % captured,
    b % captured,
    captured,
  ]),
  settlementAddsUp: tuple(int(0, 99_999_999)),
  oneMoreCentNeverLowersThePayout: tuple(int(0, 99_999_999)),
  inclusiveTaxIsNeverNegative: tuple(int(0, 99_999_999), int(0, 3000)),
  takingKeepsTheBucketHealthy: tuple(healthyBucket, int(0, 4e12), optional(real(0, 1e7))).map((parts) => parts.flat()),
  aClockThatStepsBackAddsNothing: tuple(healthyBucket, cents).map(([[state, limit], back]) => [
    state,
    limit,
    state.updatedAt - back,
  ]),
  aRefusalSaysHowLongToWait: tuple(healthyBucket, int(0, 4e12), real(1, 1e6)).map(([[state, limit], now, cost]) => [
    state,
    limit,
    now,
    Math.min(cost, limit.capacity),
  ]),
  aNumericSizeIsInRange: tuple(record({ paging: optional(record({ size: fc.option(number) })) })),
  pagesCoverTheRowsWithNoneSpare: tuple(int(1, 1e9), int(10, 100)),
  aPageStaysInsideTheRows: tuple(int(1, 1e6), int(10, 100), int(0, 1e9)),
  onlyAPaymentClearsArrears: tuple(pastDue, eventOf("pause", "resume", "cancel")),
  failureCountStaysInRange: tuple(anySubscription, billingEvent),
  cancellationIsFinal: tuple(cancelled, billingEvent),
  whoeverMayChangeMayRead: tuple(fc.option(member), action, doc),
  promotionTakesNothingAway: tuple(fc.option(member), action, doc),
  outsidersOnlyReadPublicDocs: tuple(member, action, doc),
  keyFitsTheColumn: tuple(tenant, clientKey),
  replayIsForTheSameRequest: tuple(
    optional(record({ fingerprint: string(), expiresAt: number, status: fc.option(number) })),
    string(),
    number,
  ),
  aTenantsKeysStayApart: tuple(tenant, clientKey, clientKey).map(([tenant, ...both]) =>
    both.map((clientKey) => ({ tenant, clientKey })),
  ),
  instalmentsAddUp: tuple(int(0, 1e12), int(1, 36)),
  instalmentsDifferByACentAtMost: tuple(int(0, 1e12), int(1, 36)),
  leftoverIsUnderACentEach: tuple(int(0, 1e9), array(int(1, 1000), { minLength: 1, maxLength: 20 })),
  addingKeepsLinesValid: tuple(array(line), line),
  removingNeverRaisesTheSubtotal: tuple(array(line), string()),
  theBannerNeverOverpromises: tuple(array(line)),
  overlapMeansACommonPart: tuple(properSlot, properSlot),
  bookingNeverCreatesAClash: tuple(array(slot, { maxLength: 4 }), slot),
  bookingTwiceBooksOnce: tuple(array(slot), properSlot),
  transferKeepsTheBooksBalanced: tuple(postings, string(), string(), fc.bigInt()),
  transferNeverOverdraws: tuple(postings, string(), string(), fc.bigInt()),
  centsAndDustAddUp: tuple(fc.bigInt()),
  revokingTouchesOneScope: tuple(number, scope, scope),
  delegationNeverEscalates: tuple(number, number, scope),
  handlesAreDistinct: tuple(int(0, 0xffffffff), int(0, 0xffffffff)),
  orderIsTransitive: tuple(version, version, version).map((all) => all.sort((a, b) => a.major - b.major)),
  nothingIsNewerThanTheNewest: tuple(array(version)),
  aTagNamesItsMajorVersion: tuple(record({ major: number, minor: number, patch: number })),
  eachSkuIsListedOnce: tuple(array(demand)),
  nothingIsOversold: tuple(array(record({ sku: string(), onHand: int(0, 1e6) })), array(demand)),
  noUnitIsLeftBehind: tuple(int(0, 100_000), int(1, 500), int(1, 50_000)),
  theSuggestedPlanIsBigEnough: tuple(real(-Infinity, 100)),
  moreCallsNeverCostLess: tuple(constantFrom("starter", "team", "scale"), ascending(int(0, 1e11))).map((parts) =>
    parts.flat(),
  ),
  aKeyParsesBack: tuple(
    string({ minLength: 5, maxLength: 28 }).map((name) => `org-${name}`),
    string(),
  ),
  aShortNameIsAPrefix: tuple(string(), number),
};

const modules = [
  fees,
  idempotency,
  money,
  pagination,
  permissions,
  refunds,
  subscription,
  bucket,
  bookings,
  cart,
  inventory,
  ledger,
  keys,
  plans,
  scopes,
  split,
  versions,
];
const properties = Object.assign({}, ...modules);
for (const [name, inputs] of Object.entries(ARGUMENTS)) {
  const { when, ensures } = properties[name].claim;
  const holds = (input) => {
    fc.pre(!when || when(...input));
    return ensures(...input);
  };
  fc.assert(fc.property(inputs, holds), { numRuns: 10_000, seed: 1 });
  console.log(name);
}
