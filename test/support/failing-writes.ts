/** Makes the database refuse to record replies, as a full disk would, until the function that it gives is called. */
export async function failWrites(world, { when = "true", code = "53100" } = {}) {
  await world.rows(`create or replace function refuse() returns trigger language plpgsql as
    $$ begin raise exception 'could not extend file' using errcode = '${code}'; end $$`);
  await world.rows(
    `create trigger refuse before update on attempts for each row when (${when}) execute function refuse()`,
  );
  return () => world.rows("drop trigger refuse on attempts");
}
