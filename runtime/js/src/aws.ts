// `eutaxy/aws`: scenarios for a Lambda function that consumes SQS. Every path is relative to the scenario's file.

import type { ScenarioData } from "./api/data.ts";
import type { Scenario, ScenarioInput } from "./api/types.ts";

export * from "./index.ts";
export { sqs, type SqsMessage, type SqsOptions } from "./api/aws/drives.ts";
export * from "./api/aws/selectors.ts";
export { dynamoTable, type KeyAttribute, type KeySchema } from "./api/aws/setup.ts";

export interface FunctionOptions {
  /** The module to run. */
  readonly entry: string;
  /** The export that Lambda calls. Default `handler`. */
  readonly handler?: string;
}

/** Makes the default export of a `.sim.ts` file. */
export function defineAwsScenario(input: ScenarioInput & { readonly worker: FunctionOptions }): Scenario {
  const scenario: ScenarioData = { scenario: "aws", input };
  return scenario;
}
