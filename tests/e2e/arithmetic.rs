//! Arithmetic in formulas.
