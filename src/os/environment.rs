//! The environment's variables, which mvm reads once and never changes, and `$NAME` in a path.

use std::env;
use std::os::unix::ffi::OsStringExt;
use std::sync::LazyLock;

use rustc_hash::FxHashMap;

/// Linux's limit on a path, with the zero that ends it.
pub const MAX_PATH: usize = libc::PATH_MAX as usize;

pub fn variable(name: &[u8]) -> Option<&'static [u8]> {
    static VARIABLES: LazyLock<FxHashMap<Vec<u8>, Vec<u8>>> =
        LazyLock::new(|| env::vars_os().map(|(name, value)| (name.into_vec(), value.into_vec())).collect());
    VARIABLES.get(name).map(Vec::as_slice)
}

/// Replaces each `$NAME` by that variable's value; one that is not set stays as it is written. A path stops growing
/// once it is too long to name a file.
pub fn expand(path: &[u8]) -> Vec<u8> {
    let mut parts = path.split(|&byte| byte == b'$');
    let mut expanded = parts.next().unwrap_or_default().to_vec();
    for part in parts {
        let length = part.iter().take_while(|&&byte| byte.is_ascii_alphanumeric() || byte == b'_').count();
        match variable(&part[..length]).filter(|_| expanded.len() < MAX_PATH) {
            Some(value) => expanded.extend([value, &part[length..]].concat()),
            None => expanded.extend([b"$", part].concat()),
        }
    }
    expanded
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_variables_that_are_set_are_replaced() {
        let path = variable(b"PATH").unwrap();
        assert_eq!(expand(b"a$PATH.b/$MVM_IS_NOT_SET/$"), [b"a", path, b".b/$MVM_IS_NOT_SET/$"].concat());
        assert!(expand(&b"$PATH".repeat(10_000)).len() <= 50_000 + MAX_PATH + path.len());
    }
}
