package store

import "example.com/shop/internal/domain"

var orders []domain.Order

// Orders lists the stored orders.
func Orders() []domain.Order { return orders }
