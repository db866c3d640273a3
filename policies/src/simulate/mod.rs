//! Events played over a model.
