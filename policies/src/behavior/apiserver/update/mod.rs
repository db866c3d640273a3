//! What an update may not change.
