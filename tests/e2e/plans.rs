//! Best plans.
