export function shipsFree(cents: number, member: boolean): boolean {
  return member || cents > 5000;
}
