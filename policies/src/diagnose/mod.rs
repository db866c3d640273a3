//! What holds a live cluster up.
