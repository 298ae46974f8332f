import { expect, test } from "vitest";
import { RefreshToken } from "./refresh-token";

function storeForTest() {
  const store = {
    kept: undefined,
    isAway: false,
    read: async () => (store.isAway ? Promise.reject(new Error("away")) : store.kept),
    async write(_, newest) {
      if (store.isAway) throw new Error("away");
      store.kept = newest;
    },
  };
  return store;
}

test("after a refusal, the token that another process has stored meanwhile is tried", async () => {
  const store = storeForTest();
  const candidates = new RefreshToken("first", store).candidates();
  expect((await candidates.next()).value).toBe("first");
  await new RefreshToken("first", store).replace("second");
  expect((await candidates.next()).value).toBe("second");
  expect((await candidates.next()).done).toBe(true);
});

test("a token that the ledger could not take is still the one to use", async () => {
  const store = storeForTest();
  const token = new RefreshToken("first", store);
  await token.replace("second");
  store.isAway = true;
  await token.replace("third");
  store.isAway = false;
  expect((await token.candidates().next()).value).toBe("third");
});
