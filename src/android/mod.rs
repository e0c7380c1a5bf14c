//! Typed operations on Android, each with its parser beside it.
