import type { Sql } from "postgres";
import { addToOutbox } from "./outbox";

export async function createOrders(sql: Sql): Promise<void> {
  await sql`create table if not exists orders (id int primary key, email text not null, shipped boolean not null default false)`;
}

/** Needs only the app's own database, so it works while Sendledger is away. */
export async function shipOrder(sql: Sql, id: number): Promise<void> {
  await sql.begin(async (tx) => {
    const [order] = await tx<{ email: string }[]>`
      update orders set shipped = true where id = ${id} and not shipped returning email`;
    if (!order) return;
    await addToOutbox(tx, {
      stream: "shipment",
      to: order.email,
      reference: `order-${id}`,
      subject: `Order ${id} is on its way`,
      text: "Your parcel has left.",
    });
  });
}
