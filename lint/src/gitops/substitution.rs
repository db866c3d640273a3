//! Flux's `postBuild` substitution of variables.
