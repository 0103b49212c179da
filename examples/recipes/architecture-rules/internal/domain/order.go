package domain

import "database/sql"

// Order is one purchase.
type Order struct {
	Cents  int64
	Coupon sql.NullString
}
