//! the lease loop and the training pool
