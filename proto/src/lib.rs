//! the gRPC protocol and the way to connect
