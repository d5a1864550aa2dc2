import { ConditionalCheckFailedException, DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocumentClient, UpdateCommand } from "@aws-sdk/lib-dynamodb";
import type { SQSEvent } from "aws-lambda";

const db = DynamoDBDocumentClient.from(new DynamoDBClient({}));

export async function handler({ Records }: SQSEvent): Promise<void> {
  for (const record of Records) {
    const { page, viewId } = JSON.parse(record.body);
    const count = new UpdateCommand({
      TableName: "pages",
      Key: { page },
      UpdateExpression: "ADD #total :one, counted :views",
      ConditionExpression: "NOT contains(counted, :view)",
      ExpressionAttributeNames: { "#total": "total" },
      ExpressionAttributeValues: { ":one": 1, ":views": new Set([viewId]), ":view": viewId },
    });
    await db.send(count).catch((error: unknown) => {
      // The SDK's own retry fails the condition too, when its first attempt went through.
      if (!(error instanceof ConditionalCheckFailedException)) throw error;
    });
  }
}
