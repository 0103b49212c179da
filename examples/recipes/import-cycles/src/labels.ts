import { describe } from "./customers";

export function label(customer: string): string {
  return describe(customer).toUpperCase();
}
