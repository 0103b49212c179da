import { orders } from "./orders";

export function describe(customer: string): string {
  const count = orders.filter((order) => order.customer === customer).length;
  return `${customer} (${count} orders)`;
}
