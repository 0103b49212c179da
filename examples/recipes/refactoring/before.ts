export function shipsFree(cents: number, member: boolean): boolean {
  return !(cents < 5000 && !member);
}
