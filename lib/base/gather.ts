interface Group<Member, Result> {
  members: Member[];
  result: Promise<Result>;
}

/**
 * Lets up to `most` callers with the same owner and name share one piece of work, which the first of them brings.
 * Others can join until that work calls `close`, which gives it the members.
 */
export function gatherer<Member, Result>(most: number) {
  const open = new WeakMap<object, Map<string, Group<Member, Result>>>();
  return (owner: object, name: string, member: Member, work: (close: () => Member[]) => Promise<Result>) => {
    const groups = open.get(owner) ?? new Map<string, Group<Member, Result>>();
    let group = groups.get(name);
    if (!group || group.members.length >= most) {
      const members: Member[] = [];
      const close = (): Member[] => {
        if (groups.get(name)?.members === members) groups.delete(name);
        return members;
      };
      group = { members, result: Promise.resolve(close).then(work).finally(close) };
      open.set(owner, groups.set(name, group));
    }
    group.members.push(member);
    return group.result;
  };
}
