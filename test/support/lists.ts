/** Every item of a list, read a few at a time so that its cursor is put to work. */
export async function readAll(world, path: string, params: Record<string, string> = {}) {
  const items = [];
  for (let cursor = ""; cursor !== null; ) {
    const { status, body } = await world.get(
      `${path}?${new URLSearchParams({ ...params, limit: "2", ...(cursor && { cursor }) })}`,
    );
    if (status !== 200) throw new Error(`${path} answered ${status}: ${JSON.stringify(body)}`);
    items.push(...body.items);
    cursor = body.nextCursor;
  }
  return items;
}

/** The sum of each series of a chart. */
export async function chartTotals(world, name: string, window = "1h") {
  const totals = {};
  for (const { values } of (await world.get(`/charts/${name}?window=${window}`)).body.points) {
    for (const [series, value] of Object.entries(values)) totals[series] = (totals[series] ?? 0) + value;
  }
  return totals;
}
