import { label } from "./labels";

export function ship(customer: string): string {
  return `shipped with ${label(customer)}`;
}
