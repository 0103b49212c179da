import { charge } from "./billing";
import { ship } from "./shipping";

export const orders: { customer: string; cents: number }[] = [];

export function placeOrder(customer: string, cents: number): string[] {
  orders.push({ customer, cents });
  return [charge(customer, cents), ship(customer)];
}
