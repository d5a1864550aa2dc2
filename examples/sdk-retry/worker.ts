import { DynamoDBClient } from "@aws-sdk/client-dynamodb";
import { DynamoDBDocumentClient, UpdateCommand } from "@aws-sdk/lib-dynamodb";
import type { SQSEvent } from "aws-lambda";

const db = DynamoDBDocumentClient.from(new DynamoDBClient({}));

export async function handler({ Records }: SQSEvent): Promise<void> {
  for (const record of Records) {
    const { page } = JSON.parse(record.body);
    await db.send(
      new UpdateCommand({
        TableName: "pages",
        Key: { page },
        UpdateExpression: "ADD #total :one",
        ExpressionAttributeNames: { "#total": "total" },
        ExpressionAttributeValues: { ":one": 1 },
      }),
    );
  }
}
