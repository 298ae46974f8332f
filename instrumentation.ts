export async function register(): Promise<void> {
  if (process.env.NEXT_RUNTIME === "nodejs") {
    const { startUnderNext } = await import("@/lib/runtime/under-next");
    await startUnderNext();
  }
}
