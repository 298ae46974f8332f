import { BASE_URL } from "./world";

export const PASSWORD = "a long enough password";

/** Calls the API as a browser on the dashboard would: with the cookies that it has been given, and no key. */
export function browser(world) {
  const jar = new Map();
  const call = async (method, path, body?, headers = {}) => {
    const cookie = [...jar].map((pair) => pair.join("=")).join("; ");
    const answer = await world.call(method, path, body, { authorization: "", origin: BASE_URL, cookie, ...headers });
    for (const line of answer.headers.getSetCookie()) {
      const [, name, value] = /^([^=]+)=([^;]*)/.exec(line);
      if (value) jar.set(name, value);
      else jar.delete(name);
    }
    return answer;
  };
  return {
    call,
    jar,
    signIn: (email, password = PASSWORD) => call("POST", "/api/auth/sign-in/email", { email, password }),
  };
}

export const tokenOf = (setupUrl) => new URL(setupUrl).searchParams.get("token");

/** Adds a user, who then chooses a password through their link and is signed in. */
export async function signedInAs(world, role, email = `${role}@team.example`) {
  const { body: user } = await world.post("/users", { name: `The ${role}`, email, role });
  const session = browser(world);
  const { status } = await session.call("POST", "/api/auth/setup", {
    token: tokenOf(user.setupUrl),
    password: PASSWORD,
  });
  if (status !== 200) throw new Error(`Setting up a user answered ${status}.`);
  return { ...session, user };
}

export async function keyWith(world, ...scopes) {
  const { body } = await world.post("/api-keys", { name: `Key to ${scopes.join(" and ")}`, scopes });
  return {
    ...body,
    call: (method, path, given?) => world.call(method, path, given, { authorization: `Bearer ${body.key}` }),
  };
}

/** The audit log, oldest first, as "who: action". */
export async function auditTrail(world, action = "") {
  const { body } = await world.get(`/audit?action=${action}&limit=500`);
  return body.items.map(({ actorName, action }) => `${actorName}: ${action}`).reverse();
}
