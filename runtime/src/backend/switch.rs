//! Reads the environment variables that turn something on or off.

use crate::{Error, ErrorKind, Result};

pub fn is_on(variable: &str, default: bool) -> Result<bool> {
    let value = std::env::var_os(variable).unwrap_or_default();
    kernite_abi::parse_switch(&value.to_string_lossy(), default).ok_or_else(|| {
        Error::new(
            ErrorKind::InvalidArguments,
            format!("{variable} is {value:?}; set it to 1 or 0"),
        )
    })
}
