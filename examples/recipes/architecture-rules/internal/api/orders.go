package api

import (
	"fmt"
	"net/http"

	"example.com/shop/internal/service"
	"example.com/shop/internal/store"
)

// Orders reports how many orders there are, and their total.
func Orders(w http.ResponseWriter, _ *http.Request) {
	fmt.Fprintln(w, len(store.Orders()), service.Total())
}
