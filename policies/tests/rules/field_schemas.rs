//! Fields against the schemas of the built-in kinds.
