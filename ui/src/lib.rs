//! `plkb-ui`: a web page over the gRPC interface.
