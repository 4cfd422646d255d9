//! mvm's own versions of the utility routines that come with GT.M, built in from `routines/`.

macro_rules! routines {
    ($($name:literal),*) => {
        &[$((concat!("%", $name), include_bytes!(concat!("../../routines/_", $name, ".m")))),*]
    };
}

const ROUTINES: &[(&str, &[u8])] = routines!(
    "D", "DH", "DO", "EXP", "GD", "H", "HD", "LCASE", "MPIECE", "OD", "RANDSTR", "RD", "RSEL", "SQROOT", "T", "TRIM",
    "UCASE", "XCMD"
);

/// The source of the routine with this name, such as `%RSEL`.
pub fn source(name: &str) -> Option<&'static [u8]> {
    ROUTINES.iter().find(|(known, _)| *known == name).map(|(_, source)| *source)
}

#[cfg(test)]
mod tests {
    use std::fs;

    use super::*;

    #[test]
    fn every_file_is_built_in_under_its_first_label() {
        for file in fs::read_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/routines")).unwrap() {
            let text = fs::read_to_string(file.unwrap().path()).unwrap();
            let label = text.split([' ', '(']).next().unwrap();
            assert_eq!(source(label), Some(text.as_bytes()), "{label}");
        }
        assert_eq!(source("RSEL"), None);
    }
}
