import { describe } from "./customers";
import { euros } from "./money";

export function charge(customer: string, cents: number): string {
  return `charged ${describe(customer)} ${euros(cents)}`;
}
