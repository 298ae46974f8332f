import postgres from "postgres";

// The least that a route handler can do with a message: parse it, and insert one row.

const sql = postgres(process.env.DATABASE_URL ?? "");

export async function POST(request) {
  const message = await request.json();
  const [row] =
    await sql`insert into baseline (key, message) values (${request.headers.get("idempotency-key")}, ${message}) returning id`;
  return Response.json(row, { status: 202 });
}
