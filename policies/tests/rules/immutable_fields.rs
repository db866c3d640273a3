//! Changes that the API server refuses.
