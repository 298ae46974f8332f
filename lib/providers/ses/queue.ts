import { atOnce } from "../common/findings";
import { lenient, text } from "../common/json";
import type { Provider } from "../provider";
import { eventsInRecord } from "./records";
import type { AwsSession } from "./session";

const readEnvelope = lenient({ Message: text });

/** The queue is its own checkpoint: a message that is not deleted after the commit comes again. */
export function sqsFeed(aws: AwsSession, QueueUrl: string): Provider["readFeed"] {
  return async (_, limiter) => {
    // A short poll asks only some of SQS's servers, and may find nothing in a queue that is not empty.
    const { Messages = [] } = await aws.queue(QueueUrl, limiter, (sdk, client, options) =>
      client.send(new sdk.ReceiveMessageCommand({ QueueUrl, MaxNumberOfMessages: 10, WaitTimeSeconds: 1 }), options),
    );
    const Entries = Messages.map(({ ReceiptHandle }, index) => ({ Id: String(index), ReceiptHandle }));
    return {
      // With raw message delivery the body is the record itself.
      events: Messages.flatMap(({ Body = "" }) => eventsInRecord(readEnvelope(Body).Message ?? Body)),
      checkpoint: "queue",
      more: Messages.length > 0,
      async acknowledge() {
        if (Entries.length === 0) return;
        // Receiving and deleting count as one turn, so that a spent allowance cannot leave read messages behind.
        await aws.queue(QueueUrl, atOnce, (sdk, client, options) =>
          client.send(new sdk.DeleteMessageBatchCommand({ QueueUrl, Entries }), options),
        );
      },
    };
  };
}
