//! How containers start.
