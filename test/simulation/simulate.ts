import { MINUTE } from "@/lib/base/clock";
import { seededRandom } from "../support/random";
import { openWorld } from "../support/world";
import { checkEnding, checkPromises } from "./promises";
import { ACTIONS, answerAtRandom } from "./steps";

const STEPS = 70;

function settingsFor(pick, concurrency) {
  const stream = () => ({
    providers: pick([["main"], ["main", "relay"], ["relay", "main"]]),
    retry: { attempts: pick([2, 4]), elapsed: pick(["1m", "30m"]) },
    evidenceWindow: "45s",
    recovery: pick(["manual", "automatic"]),
  });
  return {
    providers: { main: { concurrency }, relay: { concurrency } },
    streams: { shipment: stream(), verification: stream(), billing: stream() },
    alerts: { engineStalledFor: "1m" },
    retention: { content: "20m", records: "2h" },
  };
}

/** Drives the real engine and the real SQL through one seed's faults, and throws at the first broken promise. */
export async function simulate(seed: number) {
  const random = seededRandom(seed);
  const pick = (options) => options[Math.floor(random() * options.length)];
  const fakes = {
    main: { deduplicates: random() < 0.6 },
    relay: { type: pick(["postmark", "resend", "smtp", "smtp"]) },
  };
  // Even seeds have several requests in flight. Odd ones have one, and so give the same run every time.
  const settings = settingsFor(pick, seed % 2 === 0 ? 8 : 1);
  // At this rate, any two mails that are due together make a batch.
  if (fakes.relay.type === "resend" && seed % 3 !== 0) settings.providers.relay.ratePerSecond = 1;
  // By the time alone, since how often the loop draws a number depends on which request ends first.
  const randomFor = (clock) => () => seededRandom(seed + clock.now())();
  const world = await openWorld({ randomFor, fakes, settings });
  const { billing: _, ...otherStreams } = settings.streams;
  const run = {
    seed,
    world,
    random,
    pick,
    /** By address: each message has its own, and so has each copy. */
    mail: new Map(),
    /** What each provider is doing to everyone: null, or a step. */
    weather: { main: null, relay: null },
    refusesSender: { main: false, relay: false },
    /** In every third seed no fault is about everyone, so any delay of a bystander is the engine's. */
    calm: seed % 3 === 0,
    files: [settings, { ...settings, streams: otherStreams }],
    /** The worker. Another process takes mail in, under the first of `files` throughout. */
    running: await world.openProcess(settings),
    /** Workers that are frozen, each as the rest of its work. */
    frozen: [],
    /** Requests whose reply the ledger never heard, or heard too late to act on. */
    unheard: new Set(),
    everHeld: { messages: new Set(), attempts: new Set(), accepted: new Set() },
    healed: false,
  };
  answerAtRandom(run);
  const weighted = Object.entries(ACTIONS).flatMap(([name, { weight, hitsEveryone }]) =>
    Array(run.calm && hitsEveryone ? 0 : weight).fill(name),
  );
  const history = [];
  try {
    for (let step = 0; step < STEPS; step++) {
      history.push(pick(weighted));
      await ACTIONS[history.at(-1)].act(run);
      await checkPromises(run);
    }
    history.push("heal");
    run.healed = true;
    while (run.frozen.length > 0) await run.frozen.pop()();
    for (const name of Object.keys(fakes)) await world.post(`/providers/${name}/resume`);
    for (let turn = 0; turn < 4; turn++) {
      await world.runBulk();
      await world.drain(10 * MINUTE);
      world.clock.advance(2 * MINUTE);
      await world.reconcile();
    }
    await world.drain();
    await checkPromises(run);
    await checkEnding(run);
  } catch (error) {
    throw new Error(`Seed ${seed}, after ${history.slice(-8).join(", ")}: ${error.message}`, { cause: error });
  } finally {
    await world.close();
  }
}
