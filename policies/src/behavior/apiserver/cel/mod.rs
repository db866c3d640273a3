//! CEL as the API server has it.
