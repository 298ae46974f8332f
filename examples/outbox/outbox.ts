import type { Sql, TransactionSql } from "postgres";
import { type NewMessage, type Sendledger, SendledgerError } from "sendledger-sdk";

export async function createOutbox(sql: Sql): Promise<void> {
  await sql`create table if not exists outbox (
    id uuid primary key default gen_random_uuid(),
    created_at timestamptz not null default now(),
    request text not null,
    refusal text
  )`;
}

/** Call it in the transaction that makes the change, so that the notice exists exactly if the change does. */
export async function addToOutbox(tx: TransactionSql, message: NewMessage): Promise<void> {
  await tx`insert into outbox (request) values (${JSON.stringify(message)})`;
}

/** A refusal of this request itself. Any other failure, such as an outage, a cap or a wrong key, may pass. */
const isFinal = ({ status }: SendledgerError): boolean => [400, 409, 413, 422].includes(status ?? 0);

/**
 * Posts what waits, oldest first. Run it on a timer, in any number of processes: a row that is posted twice, after a
 * crash or a lost answer, has one key and so makes one mail.
 */
export async function flushOutbox(sql: Sql, ledger: Sendledger): Promise<void> {
  const waiting = sql<{ id: string; request: string }[]>`
    select id, request from outbox where refusal is null order by created_at`;
  for (const { id, request } of await waiting) {
    try {
      await ledger.messages.send({ ...JSON.parse(request), idempotencyKey: `outbox:${id}` });
      await sql`delete from outbox where id = ${id}`;
    } catch (error) {
      if (!(error instanceof SendledgerError)) throw error;
      if (isFinal(error)) await sql`update outbox set refusal = ${error.message} where id = ${id}`;
      // A cap or a forbidden sender stops only its own row. Otherwise the rest would fail in the same way.
      else if (error.status !== 429 && error.status !== 403) throw error;
    }
  }
}
