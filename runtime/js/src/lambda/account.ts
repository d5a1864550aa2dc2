import type { SqsDrive } from "../api/aws/drives.ts";
import type { TableSetup } from "../api/aws/setup.ts";
import type { VariableSetup } from "../api/variables.ts";
import { ScenarioError } from "../kernel/errors.ts";
import { World } from "../kernel/model.ts";
import type { LoadedScenario } from "../kernel/scenario.ts";
import { installExternals } from "../outside/externals.ts";
import { DynamoDb } from "./dynamodb/service.ts";
import { Table } from "./dynamodb/table.ts";
import type { LambdaFunction } from "./function.ts";
import { Queue } from "./sqs/queue.ts";
import { Sqs } from "./sqs/service.ts";
import type { ServiceReply } from "./transport.ts";

/** An AWS service that speaks the JSON protocol. */
export interface Service {
  call(operation: string, input: any, site: string | undefined): Promise<ServiceReply>;
}

/** The world of an AWS scenario. */
export class Account extends World {
  /** By the first part of the `x-amz-target` header. A new service is a file, and a line in the constructor. */
  readonly services = new Map<string, Service>();

  constructor(scenario: LoadedScenario, lambda: LambdaFunction) {
    super(scenario);
    this.programs.push(lambda);
    installExternals(this);

    const tables: Table[] = [];
    for (const setup of scenario.setup) {
      if (setup.setup === "dynamoTable") tables.push(this.add(new Table(setup as TableSetup)));
      else if (setup.setup === "envVar") this.#define(lambda, setup as VariableSetup);
      else throw new ScenarioError(`an AWS scenario cannot use the setup \`${setup.setup}\``);
    }
    this.services.set("DynamoDB_20120810", this.add(new DynamoDb(tables)));

    const drives = scenario.drives.filter(({ drive }) => drive === "sqs") as SqsDrive[];
    const queues = new Map<string, Queue>();
    for (const { queue, options } of drives)
      if (!queues.has(queue)) queues.set(queue, this.add(new Queue(queue, options, lambda)));
    this.services.set("AmazonSQS", this.add(new Sqs(queues)));
    this.drive<SqsDrive>("sqs", (_run, { queue }, events) => {
      for (const event of events) queues.get(queue)!.drive(event);
    });
  }

  #define(lambda: LambdaFunction, { name, value, secret }: VariableSetup): void {
    lambda.processEnv[name] = typeof value === "string" ? value : JSON.stringify(value);
    if (secret) this.secrets.push([name, String(value)]);
  }
}
