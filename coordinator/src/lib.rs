//! the scheduler and its gRPC and HTTP server
