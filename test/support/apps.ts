/** Calls the API with a key that has every scope and is bound to this app. */
export async function asApp(world, app) {
  const { body } = await world.post("/api-keys", { name: `The ${app}`, scopes: ["admin"], app });
  const call = (method, path, fields?, headers = {}) =>
    world.call(method, path, fields, { authorization: `Bearer ${body.key}`, ...headers });
  return {
    key: body.key,
    call,
    get: (path) => call("GET", path),
    post: (path, fields?) => call("POST", path, fields),
    send: (to, fields = {}, key = to) =>
      call(
        "POST",
        "/messages",
        { stream: "shipment", to, subject: "Shipped", text: "On its way.", ...fields },
        { "idempotency-key": key },
      ),
  };
}
