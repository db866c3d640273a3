//! Finds and reads `seaworthy.yaml`.

pub(crate) use crate::input::config;
