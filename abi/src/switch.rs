//! The words that turn one of Kernite's environment variables on or off.

/// What `value` asks for, which is `default` if it is blank. `None` is any other word.
pub fn parse_switch(value: &str, default: bool) -> Option<bool> {
    match &*value.trim().to_ascii_lowercase() {
        "1" | "true" | "yes" | "on" => Some(true),
        "0" | "false" | "no" | "off" => Some(false),
        "" => Some(default),
        _ => None,
    }
}
