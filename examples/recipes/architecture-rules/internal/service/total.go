package service

import "example.com/shop/internal/store"

// Total is the value of all orders, in cents.
func Total() (cents int64) {
	for _, order := range store.Orders() {
		cents += order.Cents
	}
	return cents
}
